// The memory, shared with the recorder, in which this process's threads count. It is never
// unmapped, so probes stay valid when the recorder is gone.
#pragma once

#include "wire/instrument.h"
#include <stdbool.h>
#include <stddef.h>

// For probes. The initial-exec model would save a call, but musl cannot load a library that uses
// it.
#define PROBE_LOCAL static _Thread_local

extern struct arena_header *probe_arena; // NULL until it is opened

// Makes the arena and hands it to the recorder. For one thread at a time.
bool probe_arena_open(void);

// A block with `count` zeroed items after it, or NULL when the arena is full. It never waits,
// since the collector cannot run while a thread is in a probe.
struct probe_block *probe_arena_take(uint32_t owner, uint32_t count, size_t item_size);

static inline void *probe_arena_at(uint32_t offset)
{
    return (uint8_t *)probe_arena + offset;
}

static inline uint32_t probe_arena_offset(const void *place)
{
    return (uint32_t)((const uint8_t *)place - (const uint8_t *)probe_arena);
}
