// Repeatable random input for property tests. CLRLENS_SEED picks another sequence.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct prng {
    uint64_t state;
};

static inline struct prng prng_seeded(uint64_t seed)
{
    const char *other = getenv("CLRLENS_SEED");
    return (struct prng){seed ^ (other ? strtoull(other, NULL, 0) << 32 : 0)};
}

// SplitMix64.
static inline uint64_t prng_next(struct prng *prng)
{
    uint64_t bits = prng->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// From 0 to limit - 1; 0 when the limit is 0.
static inline uint64_t prng_below(struct prng *prng, uint64_t limit)
{
    return limit ? prng_next(prng) % limit : 0;
}

static inline void prng_fill(struct prng *prng, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)prng_next(prng);
}

// Damages one to four places: a flipped bit, a random byte, or a word at the edge of its range.
static inline void mutate_bytes(struct prng *prng, uint8_t *bytes, size_t size)
{
    static const uint32_t edges[] = {0, 1, 0x7f, 0x80, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff};
    for (uint64_t left = size ? 1 + prng_below(prng, 4) : 0; left > 0; left--) {
        size_t at = prng_below(prng, size);
        uint64_t kind = prng_below(prng, 3);
        if (kind == 0) {
            bytes[at] ^= (uint8_t)(1 << prng_below(prng, 8));
        } else if (kind == 1) {
            bytes[at] = (uint8_t)prng_next(prng);
        } else {
            uint32_t edge = edges[prng_below(prng, sizeof edges / sizeof *edges)];
            memcpy(bytes + at, &edge, size - at < sizeof edge ? size - at : sizeof edge);
        }
    }
}

// A damaged and sometimes shortened copy, in a block of exactly its size so that ASan sees any
// read past the end. The caller frees it.
static inline uint8_t *mutated_copy(struct prng *prng, const void *bytes, size_t size,
                                    size_t *copy_size)
{
    *copy_size = prng_below(prng, 4) == 0 ? prng_below(prng, size) : size;
    uint8_t *copy = malloc(*copy_size ? *copy_size : 1);
    if (!copy)
        abort();
    memcpy(copy, bytes, *copy_size);
    mutate_bytes(prng, copy, *copy_size);
    return copy;
}
