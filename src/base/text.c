#include "base/text.h"

#include "base/cursor.h"

enum {
    REPLACEMENT = 0xfffd
};

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *path_file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

char *path_folder(const char *path)
{
    int length = (int)(path_file_name(path) - path);
    return length ? xasprintf("%.*s", length > 1 ? length - 1 : 1, path) : xstrdup(".");
}

static bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

static void append_code_point(struct buffer *out, uint32_t code)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t *bytes = buffer_extend(out, (size_t)trailing + 1);
    for (int i = trailing; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (uint8_t)(lead[trailing] | code);
}

static uint32_t read_utf8(struct cursor *in)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = cursor_u8(in);
    if (code < 0x80)
        return code;
    int trailing = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (trailing == 0 || code > 0xf4)
        return REPLACEMENT;
    code &= 0x3fU >> trailing;
    for (int i = 0; i < trailing; i++) {
        if ((cursor_peek(in) & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | (cursor_u8(in) & 0x3f);
    }
    return code < smallest[trailing] || code > 0x10ffff || is_surrogate(code) ? REPLACEMENT : code;
}

void text_append_utf8(struct buffer *out, struct span bytes)
{
    size_t ascii = 0;
    while (ascii < bytes.size && bytes.data[ascii] < 0x80)
        ascii++;
    buffer_append(out, bytes.data, ascii);
    for (struct cursor in = cursor_at(bytes, ascii); cursor_remaining(&in);)
        append_code_point(out, read_utf8(&in));
}

void text_append_utf16(struct buffer *out, struct span bytes)
{
    for (struct cursor in = cursor_of(bytes); cursor_remaining(&in) >= 2;) {
        uint32_t code = cursor_u16(&in);
        struct cursor ahead = in;
        uint32_t low = cursor_u16(&ahead);
        if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            in = ahead;
        }
        append_code_point(out, is_surrogate(code) ? REPLACEMENT : code);
    }
}

void text_append_printable(struct buffer *out, const char *text)
{
    for (struct cursor in = cursor_of(span_of_string(text)); cursor_remaining(&in);) {
        uint32_t code = read_utf8(&in);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        append_code_point(out, control ? REPLACEMENT : code);
    }
}
