#include "base/utf.h"

static bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

uint32_t utf8_read(struct cursor *in)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = cursor_u8(in);
    if (code < 0x80)
        return code;
    int trailing = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (trailing == 0 || code > 0xf4)
        return UTF_REPLACEMENT;
    code &= 0x3fU >> trailing;
    for (int i = 0; i < trailing; i++) {
        if ((cursor_peek(in) & 0xc0) != 0x80)
            return UTF_REPLACEMENT;
        code = code << 6 | (cursor_u8(in) & 0x3f);
    }
    return code < smallest[trailing] || code > 0x10ffff || is_surrogate(code) ? UTF_REPLACEMENT
                                                                              : code;
}

uint32_t utf16_read(struct cursor *in)
{
    uint32_t code = cursor_u16(in);
    struct cursor ahead = *in;
    uint32_t low = cursor_u16(&ahead);
    if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
        *in = ahead;
        return 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    return is_surrogate(code) ? UTF_REPLACEMENT : code;
}

size_t utf8_encode(uint32_t code, uint8_t out[UTF8_MAX_SIZE])
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t trailing = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = trailing; i > 0; i--, code >>= 6)
        out[i] = 0x80 | (code & 0x3f);
    out[0] = (uint8_t)(lead[trailing] | code);
    return trailing + 1;
}
