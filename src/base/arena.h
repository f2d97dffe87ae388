// Many small allocations that are freed together. A zeroed arena is ready for use.
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    size_t room;
};

void arena_deinit(struct arena *arena);

// Zeroed, aligned to 8 bytes, and never moved.
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
// A copy with a NUL after it.
NEVER_NULL char *arena_copy(struct arena *arena, struct span bytes);
NEVER_NULL char *arena_string(struct arena *arena, const char *text);
