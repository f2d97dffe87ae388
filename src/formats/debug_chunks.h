// A method's debug information from .NET 11 on, for JIT and precompiled code alike. See
// vm/debuginfostore.cpp in dotnet/runtime. It never allocates, so the agent may use it too.
#pragma once

#include "formats/bit_reader.h"

enum debug_chunk {
    CHUNK_BOUNDS,
    CHUNK_VARIABLES,
    CHUNK_ORIGINAL_BOUNDS, // when a profiler has rewritten the IL
    CHUNK_PATCHPOINTS,
    CHUNK_INLINE_TREE,
    CHUNK_ASYNC,
    CHUNK_COUNT
};

// The sizes come first: those of the first two chunks, or a zero and then all of them.
static inline void debug_chunks_read(struct cursor *in, struct span chunks[CHUNK_COUNT])
{
    struct bit_reader header = {*in};
    uint32_t sizes[CHUNK_COUNT] = {bit_reader_nibbles(&header)};
    bool has_all = sizes[CHUNK_BOUNDS] == 0;
    for (int i = !has_all; i < (has_all ? CHUNK_COUNT : CHUNK_VARIABLES + 1); i++)
        sizes[i] = bit_reader_nibbles(&header);
    *in = header.bytes;
    for (int i = 0; i < CHUNK_COUNT; i++)
        chunks[i] = cursor_bytes(in, sizes[i]);
}
