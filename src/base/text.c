#include "base/text.h"

#include "base/utf.h"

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

static void append_code_point(struct buffer *out, uint32_t code)
{
    uint8_t bytes[UTF8_MAX_SIZE];
    buffer_append(out, bytes, utf8_encode(code, bytes));
}

void text_append_utf8(struct buffer *out, struct span bytes)
{
    size_t ascii = 0;
    for (uint64_t word; ascii + sizeof word <= bytes.size; ascii += sizeof word) {
        memcpy(&word, bytes.data + ascii, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (ascii < bytes.size && bytes.data[ascii] < 0x80)
        ascii++;
    buffer_append(out, bytes.data, ascii);
    for (struct cursor in = cursor_at(bytes, ascii); cursor_remaining(&in);)
        append_code_point(out, utf8_read(&in));
}

void text_append_utf16(struct buffer *out, struct span bytes)
{
    for (struct cursor in = cursor_of(bytes); cursor_remaining(&in) >= 2;)
        append_code_point(out, utf16_read(&in));
}

void text_append_printable(struct buffer *out, const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    buffer_append(out, text, plain);
    for (struct cursor in = cursor_of(span_of_string(text + plain)); cursor_remaining(&in);) {
        uint32_t code = utf8_read(&in);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        append_code_point(out, control ? UTF_REPLACEMENT : code);
    }
}
