#include "recorder/instrument/arena_reader.h"

#include "base/table.h"

static int compare_extents(const void *a, const void *b)
{
    return compare_u64(((const struct arena_extent *)a)->items,
                       ((const struct arena_extent *)b)->items);
}

struct arena_extent *arena_extents(const struct shared_memory *arena, size_t item_size)
{
    struct arena_extent *extents = NULL;
    const struct arena_header *header = (const struct arena_header *)arena->data;
    // Blocks cannot be larger in all than the arena, so this also ends a list that loops.
    uint64_t room = min_u64(header->used, arena->size);
    for (uint32_t offset = header->last_block; offset && offset % ARENA_ALIGNMENT == 0;) {
        if ((uint64_t)offset + sizeof(struct probe_block) > arena->size ||
            !shared_memory_commit(arena->data + offset, sizeof(struct probe_block)))
            break;
        const struct probe_block *block = (const struct probe_block *)(arena->data + offset);
        struct arena_extent extent = {offset + (uint32_t)sizeof *block, block->count, block->owner,
                                      block};
        uint64_t size = sizeof *block + (uint64_t)extent.count * item_size;
        if (size > room || offset + size > arena->size ||
            !shared_memory_commit(arena->data + offset, size))
            break;
        room -= size;
        arrput(extents, extent);
        offset = block->previous;
    }
    array_sort(extents, compare_extents);
    return extents;
}
