// The inverse of buffer_hex.
#pragma once

#include "base/buffer.h"

// `hex` is pairs of digits that clrlens itself wrote.
static inline void append_unhexed(const char *hex, struct buffer *out)
{
    for (; hex[0] && hex[1]; hex += 2)
        buffer_u8(out, (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16));
}
