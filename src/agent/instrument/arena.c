#include "agent/instrument/arena.h"

#include "agent/instrument/link.h"

struct arena_header *probe_arena;

bool probe_arena_open(void)
{
    os_file file = memory_file_reserve(ARENA_SIZE);
    struct shared_memory memory = {0};
    if (file != OS_NO_FILE && shared_memory_init(&memory, file) &&
        shared_memory_commit(memory.data, sizeof *probe_arena) &&
        link_send((struct instrument_message){MESSAGE_ARENA}, file)) {
        probe_arena = (struct arena_header *)memory.data;
        probe_arena->used = align_up(sizeof *probe_arena, ARENA_ALIGNMENT);
    } else {
        shared_memory_deinit(&memory);
    }
    os_file_close(file);
    return probe_arena;
}

struct probe_block *probe_arena_take(uint32_t owner, uint32_t count, size_t item_size)
{
    if (probe_arena->overflowed)
        return NULL;
    uint64_t size = align_up(sizeof(struct probe_block) + count * item_size, ARENA_ALIGNMENT);
    uint64_t offset = atomic_fetch_add(&probe_arena->used, size);
    if (offset + size > ARENA_SIZE ||
        !shared_memory_commit(probe_arena_at((uint32_t)offset), size)) {
        probe_arena->overflowed = true;
        return NULL;
    }
    struct probe_block *block = probe_arena_at((uint32_t)offset);
    *block = (struct probe_block){probe_arena->last_block, count, owner};
    while (!atomic_compare_exchange_weak(&probe_arena->last_block, &block->previous,
                                         (uint32_t)offset)) {
    }
    return block;
}
