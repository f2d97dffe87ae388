// cmd.exe knows only double quotes. PowerShell takes them too, but expands what is in them.
#include "base/text.h"

// PowerShell also takes the typographic quotes, U+2018 to U+201E, for plain ones.
static size_t quote_size(const char *at, char plain, const char *last_bytes)
{
    if (text_starts_with(at, "\xe2\x80") && at[2] && strchr(last_bytes, at[2]))
        return 3;
    return *at == plain;
}

static bool is_literal_in_double_quotes(const char *text)
{
    for (; *text; text++)
        if (strchr("$`%", *text) || quote_size(text, '"', "\x9c\x9d\x9e"))
            return false;
    return true;
}

void text_append_shell_word(struct buffer *out, const char *text)
{
    if (*text && !text[strspn(text, SHELL_SAFE_CHARACTERS "\\:")]) {
        buffer_string(out, text);
        return;
    }
    struct buffer printable AUTO_BUFFER = {0};
    text_append_printable(&printable, text);
    // A backslash would escape the closing quote.
    if (is_literal_in_double_quotes(text) && !text_ends_with(text, "\\")) {
        buffer_printf(out, "\"%s\"", buffer_text(&printable));
        return;
    }
    buffer_u8(out, '\'');
    for (const char *at = buffer_text(&printable); *at; at++) {
        buffer_append(out, at, quote_size(at, '\'', "\x98\x99\x9a\x9b")); // so it is doubled
        buffer_u8(out, (uint8_t)*at);
    }
    buffer_u8(out, '\'');
}
