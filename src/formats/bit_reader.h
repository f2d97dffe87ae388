// The runtime's packed debug information: bits, from the lowest of each byte up, and numbers made
// of nibbles. It never allocates, so the agent may use it too.
#pragma once

#include "base/cursor.h"

struct bit_reader {
    struct cursor bytes; // is past every byte of which a bit was read
    uint64_t bits;
    unsigned count;
};

// `count` is at most 32.
static inline uint32_t bit_reader_bits(struct bit_reader *reader, unsigned count)
{
    for (; reader->count < count; reader->count += 8)
        reader->bits |= (uint64_t)cursor_u8(&reader->bytes) << reader->count;
    uint32_t value = (uint32_t)(reader->bits & ((1ULL << count) - 1));
    reader->bits >>= count;
    reader->count -= count;
    return value;
}

// Three bits in each nibble, highest first; the fourth says that more follow.
static inline uint32_t bit_reader_nibbles(struct bit_reader *reader)
{
    uint32_t value = 0;
    for (int i = 0; i < 11; i++) {
        uint32_t nibble = bit_reader_bits(reader, 4);
        value = value << 3 | (nibble & 7);
        if (!(nibble & 8))
            return value;
    }
    cursor_fail(&reader->bytes);
    return 0;
}
