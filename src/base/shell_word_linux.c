#include "base/text.h"

void text_append_shell_word(struct buffer *out, const char *text)
{
    if (*text && !text[strspn(text, SHELL_SAFE_CHARACTERS)]) {
        buffer_string(out, text);
        return;
    }
    struct buffer printable AUTO_BUFFER = {0};
    text_append_printable(&printable, text);
    buffer_u8(out, '\'');
    for (const char *at = buffer_text(&printable); *at; at++)
        if (*at == '\'')
            buffer_string(out, "'\\''");
        else
            buffer_u8(out, (uint8_t)*at);
    buffer_u8(out, '\'');
}
