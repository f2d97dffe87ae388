// See "The MSF File Format" in LLVM's documentation.
#include "formats/msf.h"

#include "base/cursor.h"

enum {
    BLOCK_SIZE = 4096,
    // Blocks 1 and 2 of every so many hold the two copies of the map of free blocks.
    MAP_INTERVAL = BLOCK_SIZE
};

static const char magic[32] = "Microsoft C/C++ MSF 7.00\r\n\032DS";

static bool is_map_block(size_t block)
{
    return block % MAP_INTERVAL == 1 || block % MAP_INTERVAL == 2;
}

static void add_map_blocks(struct buffer *file)
{
    while (is_map_block(file->size / BLOCK_SIZE))
        memset(buffer_extend(file, BLOCK_SIZE), 0xff, BLOCK_SIZE);
}

// Stores the bytes, and appends the numbers of their blocks to `list`.
static void add_blocks(struct buffer *file, struct span bytes, struct buffer *list)
{
    for (size_t done = 0; done < bytes.size; done += BLOCK_SIZE) {
        buffer_u32(list, (uint32_t)(file->size / BLOCK_SIZE));
        buffer_append(file, bytes.data + done, min_u64(bytes.size - done, BLOCK_SIZE));
        buffer_align(file, BLOCK_SIZE);
        add_map_blocks(file);
    }
}

// A set bit is a free block, and every block of the file is in use.
static void mark_blocks_used(struct buffer *file)
{
    for (size_t block = 0; block < file->size / BLOCK_SIZE; block++) {
        size_t byte = block / 8, map_block = byte / BLOCK_SIZE * MAP_INTERVAL + 1;
        file->data[map_block * BLOCK_SIZE + byte % BLOCK_SIZE] &= (char)~(1 << block % 8);
    }
}

bool msf_write(const struct buffer *streams, uint32_t count, struct buffer *out,
               struct error *error)
{
    AUTO_BUFFER struct buffer directory = {0};
    uint64_t total = 0;
    buffer_u32(&directory, count);
    for (uint32_t i = 0; i < count; i++) {
        buffer_u32(&directory, (uint32_t)streams[i].size);
        total += streams[i].size;
    }
    if (total > INT32_MAX)
        return error_set(error, "its symbols are over a PDB's limit of 2 GB");

    memset(buffer_extend(out, BLOCK_SIZE), 0, BLOCK_SIZE);
    add_map_blocks(out);
    for (uint32_t i = 0; i < count; i++)
        add_blocks(out, buffer_span(&streams[i]), &directory);
    AUTO_BUFFER struct buffer directory_blocks = {0};
    AUTO_BUFFER struct buffer root = {0};
    add_blocks(out, buffer_span(&directory), &directory_blocks);
    add_blocks(out, buffer_span(&directory_blocks), &root);
    mark_blocks_used(out);

    AUTO_BUFFER struct buffer header = {0};
    buffer_append(&header, magic, sizeof magic);
    buffer_u32(&header, BLOCK_SIZE);
    buffer_u32(&header, 1); // which map of free blocks is current
    buffer_u32(&header, (uint32_t)(out->size / BLOCK_SIZE));
    buffer_u32(&header, (uint32_t)directory.size);
    buffer_u32(&header, 0);
    buffer_append(&header, root.data, root.size);
    memcpy(out->data, header.data, header.size);
    return true;
}

// The block whose number comes next.
static struct span follow_block(struct cursor *list, struct span file)
{
    struct cursor block = cursor_at(file, (uint64_t)cursor_u32(list) * BLOCK_SIZE);
    return list->failed ? (struct span){0} : cursor_bytes(&block, BLOCK_SIZE);
}

struct span msf_stream_start(struct span file, uint32_t stream)
{
    struct cursor header = cursor_of(file);
    if (!cursor_accept(&header, span_of(magic, sizeof magic)) || cursor_u32(&header) != BLOCK_SIZE)
        return (struct span){0};
    cursor_skip(&header, 16);
    struct cursor root = cursor_of(follow_block(&header, file));
    struct cursor directory = cursor_of(follow_block(&root, file));
    struct cursor sizes = cursor_of(cursor_bytes(&directory, cursor_u32(&directory) * 4ULL));
    for (uint32_t i = 0; i < stream; i++)
        cursor_skip(&directory, align_up(cursor_u32(&sizes), BLOCK_SIZE) / BLOCK_SIZE * 4);
    return cursor_u32(&sizes) ? follow_block(&directory, file) : (struct span){0};
}
