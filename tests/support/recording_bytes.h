// Builds .clens files by hand, so that damage can get past the checksum.
#pragma once

#include "base/buffer.h"
#include "profile/recording_schema.h"
#include <zstd.h>

static inline void append_recording_header(struct buffer *file)
{
    buffer_string(file, RECORDING_MAGIC);
    buffer_u32(file, RECORDING_VERSION);
}

static inline void append_chunk(struct buffer *file, struct span payload)
{
    size_t room = ZSTD_compressBound(payload.size);
    AUTO_FREE void *body = xcalloc(1, room);
    uint32_t size = (uint32_t)ZSTD_compress(body, room, payload.data, payload.size, 1);
    buffer_u32(file, size);
    buffer_u32(file, ~size);
    buffer_append(file, body, size);
}
