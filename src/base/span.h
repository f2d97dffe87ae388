// A borrowed run of bytes. A span never owns what it points to.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_of(const void *data, size_t size)
{
    return (struct span){data, size};
}

static inline struct span span_of_string(const char *text)
{
    return span_of(text, strlen(text));
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// False, and an empty part, when the range does not lie wholly inside.
static inline bool span_slice(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset) {
        *part = (struct span){0};
        return false;
    }
    *part = span_of(whole.data + offset, size);
    return true;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// The three-way comparison that qsort wants.
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

// `alignment` is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
