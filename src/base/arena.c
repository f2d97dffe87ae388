#include "base/arena.h"

enum {
    BLOCK_SIZE = 32 * 1024
};

struct arena_block {
    struct arena_block *previous;
    uint64_t bytes[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

static uint8_t *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    return (uint8_t *)block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = align_up(size ? size : 1, sizeof(uint64_t));
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    if (size > arena->room) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

char *arena_copy(struct arena *arena, struct span bytes)
{
    char *copy = arena_alloc(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, span_of_string(text));
}
