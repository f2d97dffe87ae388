// Single characters of UTF-8 and UTF-16. Nothing here allocates, so the agent may use it.
#pragma once

#include "base/cursor.h"

enum {
    UTF_REPLACEMENT = 0xfffd,
    UTF8_MAX_SIZE = 4
};

// Each gives UTF_REPLACEMENT for a bad byte or a lone surrogate.
uint32_t utf8_read(struct cursor *in);
uint32_t utf16_read(struct cursor *in);

// Returns the number of bytes written.
size_t utf8_encode(uint32_t code, uint8_t out[UTF8_MAX_SIZE]);
