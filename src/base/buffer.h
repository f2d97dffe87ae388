// Growable bytes or text. A zeroed buffer is ready for use, and a NUL always follows its contents.
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_deinit)

void buffer_deinit(struct buffer *buffer);

// Grows by `size` bytes and returns them, for the caller to fill.
NEVER_NULL void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_truncate(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_string(struct buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_hex(struct buffer *buffer, struct span bytes);

// The counterparts of the cursor's readers.
void buffer_u8(struct buffer *buffer, uint8_t value);
void buffer_u16(struct buffer *buffer, uint16_t value);
void buffer_u32(struct buffer *buffer, uint32_t value);
void buffer_u64(struct buffer *buffer, uint64_t value);
void buffer_varint(struct buffer *buffer, uint64_t value);
void buffer_signed_varint(struct buffer *buffer, int64_t value);
// Pads with zeros.
void buffer_align(struct buffer *buffer, size_t alignment);

static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return span_of(buffer_text(buffer), buffer->size);
}
