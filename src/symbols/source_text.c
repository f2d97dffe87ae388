#include "symbols/source_text.h"

#include "base/cursor.h"
#include "base/pattern.h"
#include "base/text.h"
#include "symbols/digest.h"

static const char utf8_bom[] = "\xef\xbb\xbf";
static const char utf16_bom[] = "\xff\xfe";

static bool matches_with_or_without_bom(struct span body, const char *hash)
{
    struct span parts[] = {span_of_string(utf8_bom), body};
    return digest_check(hash, parts + 1, 1) == DIGEST_EQUAL ||
           digest_check(hash, parts, 2) == DIGEST_EQUAL;
}

static void convert_line_ends(struct span body, const char *line_end, struct buffer *converted)
{
    for (struct cursor cursor = cursor_of(body); cursor_remaining(&cursor);) {
        if (cursor_accept(&cursor, span_of_string("\r\n")) ||
            cursor_accept(&cursor, span_of_string("\n")))
            buffer_string(converted, line_end);
        else
            buffer_u8(converted, cursor_u8(&cursor));
    }
}

bool source_text_matches(struct span bytes, const char *hash)
{
    struct cursor cursor = cursor_of(bytes);
    cursor_accept(&cursor, span_of_string(utf8_bom));
    struct span body = cursor_rest(&cursor);
    if (matches_with_or_without_bom(body, hash))
        return true;
    static const char *const line_ends[] = {"\n", "\r\n"};
    for (size_t i = 0; i < COUNT_OF(line_ends); i++) {
        AUTO_BUFFER struct buffer converted = {0};
        convert_line_ends(body, line_ends[i], &converted);
        if (matches_with_or_without_bom(buffer_span(&converted), hash))
            return true;
    }
    return false;
}

// C# and Visual Basic also end a line at U+0085, U+2028 and U+2029.
static bool accept_line_end(struct cursor *cursor, bool unicode)
{
    static const char *const ends[] = {"\r\n", "\r", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    for (size_t i = 0; i < (unicode ? COUNT_OF(ends) : 2); i++) {
        if (cursor_peek(cursor) == (uint8_t)ends[i][0] &&
            cursor_accept(cursor, span_of_string(ends[i])))
            return true;
    }
    return false;
}

void source_text_decode(struct span bytes, const char *file, struct buffer *text)
{
    AUTO_BUFFER struct buffer utf8 = {0};
    struct cursor cursor = cursor_of(bytes);
    if (cursor_accept(&cursor, span_of_string(utf16_bom))) {
        text_append_utf16(&utf8, cursor_rest(&cursor));
    } else {
        cursor_accept(&cursor, span_of_string(utf8_bom));
        text_append_utf8(&utf8, cursor_rest(&cursor));
    }
    bool unicode = pattern_matches("*.cs", file) || pattern_matches("*.vb", file);
    size_t size = text->size;
    char *out = buffer_extend(text, utf8.size);
    for (cursor = cursor_of(buffer_span(&utf8)); cursor_remaining(&cursor); size++) {
        uint8_t byte = accept_line_end(&cursor, unicode) ? '\n' : cursor_u8(&cursor);
        *out++ = (char)(byte ? byte : ' ');
    }
    buffer_truncate(text, size);
}
