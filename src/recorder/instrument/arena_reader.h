// Reads the arena of a process. A program may overwrite its arena, so nothing there is trusted.
#pragma once

#include "os/shared_memory.h"
#include "wire/instrument.h"

struct arena_extent {
    uint32_t items; // their offset
    uint32_t count, owner;
    const struct probe_block *block;
};

// The blocks that lie wholly inside, oldest first, as an stb_ds array that the caller frees.
struct arena_extent *arena_extents(const struct shared_memory *arena, size_t item_size);
