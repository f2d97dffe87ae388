// The one reader of foreign bytes. Its failure is sticky: after a read past the end every read
// gives zero, so a parser reads a whole structure and then checks `failed` once.
// It never allocates, so the agent may use it too. Numbers are little-endian, as are all hosts.
#pragma once

#include "base/span.h"

struct cursor {
    struct span bytes;
    size_t position; // after a failure, where the first bad read began
    bool failed;
};

static inline struct cursor cursor_of(struct span bytes)
{
    return (struct cursor){.bytes = bytes};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->bytes.size - cursor->position;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t position)
{
    if (position > cursor->bytes.size)
        cursor_fail(cursor);
    else if (!cursor->failed)
        cursor->position = position;
}

static inline struct cursor cursor_at(struct span bytes, uint64_t position)
{
    struct cursor cursor = cursor_of(bytes);
    cursor_seek(&cursor, position);
    return cursor;
}

static inline struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_remaining(cursor))
        cursor_fail(cursor);
    if (cursor->failed || !cursor->bytes.data)
        return (struct span){0};
    struct span part = span_of(cursor->bytes.data + cursor->position, size);
    cursor->position += size;
    return part;
}

static inline struct span cursor_rest(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_remaining(cursor));
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

static inline void cursor_align(struct cursor *cursor, size_t alignment)
{
    cursor_seek(cursor, align_up(cursor->position, alignment));
}

// Fills `out`, with zeros on failure.
static inline void cursor_copy(struct cursor *cursor, size_t size, void *out)
{
    struct span part = cursor_bytes(cursor, size);
    if (part.data)
        memcpy(out, part.data, size);
    else
        memset(out, 0, size);
}

#define CURSOR_DEFINE_READER(name, type)                    \
    static inline type cursor_##name(struct cursor *cursor) \
    {                                                       \
        type value;                                         \
        cursor_copy(cursor, sizeof value, &value);          \
        return value;                                       \
    }
CURSOR_DEFINE_READER(u8, uint8_t)
CURSOR_DEFINE_READER(u16, uint16_t)
CURSOR_DEFINE_READER(u32, uint32_t)
CURSOR_DEFINE_READER(u64, uint64_t)
CURSOR_DEFINE_READER(i8, int8_t)
CURSOR_DEFINE_READER(i32, int32_t)

// The next byte without consuming it, or -1 at the end.
static inline int cursor_peek(const struct cursor *cursor)
{
    return cursor_remaining(cursor) ? cursor->bytes.data[cursor->position] : -1;
}

// Consumes `expected` if it comes next. A mismatch is not a failure.
static inline bool cursor_accept(struct cursor *cursor, struct span expected)
{
    struct cursor ahead = *cursor;
    if (!span_equal(cursor_bytes(&ahead, expected.size), expected))
        return false;
    *cursor = ahead;
    return true;
}

// A NUL-terminated string that points into the bytes; "" on failure.
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t remaining = cursor_remaining(cursor);
    const uint8_t *start = remaining ? cursor->bytes.data + cursor->position : NULL;
    const uint8_t *end = start ? memchr(start, 0, remaining) : NULL;
    if (!end) {
        cursor_fail(cursor);
        return "";
    }
    cursor->position += (size_t)(end - start) + 1;
    return (const char *)start;
}

// Unsigned LEB128.
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return cursor->failed ? 0 : value;
    }
    cursor_fail(cursor);
    return 0;
}

// Zigzag LEB128.
static inline int64_t cursor_signed_varint(struct cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
