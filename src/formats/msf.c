// See "The MSF File Format" in LLVM's documentation.
#include "formats/msf.h"

#include "base/cursor.h"

enum {
    BLOCK_SIZE = 4096, // of the files that we write
    // Blocks 1 and 2 of every so many hold the two copies of the map of free blocks.
    MAP_INTERVAL = BLOCK_SIZE,
    BLOCK_SIZE_AT = 32,
    BLOCK_COUNT_AT = 40,
    BLOCK_MAP_AT = 52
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
        return error_set(error, "its symbols are over a PDB's limit of 2 GiB");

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

struct directory {
    struct span file;
    uint64_t block_size, block_map;
};

// Gives UINT32_MAX for a word that is not there.
static uint64_t word_at(struct span file, uint64_t offset)
{
    struct cursor in = cursor_at(file, offset);
    uint32_t word = cursor_u32(&in);
    return in.failed ? UINT32_MAX : word;
}

// The directory is the count of streams, the size of each, and then the blocks of each.
static uint64_t directory_word(const struct directory *directory, uint64_t index)
{
    uint64_t size = directory->block_size, offset = index * sizeof(uint32_t);
    uint64_t block =
        word_at(directory->file, directory->block_map * size + offset / size * sizeof(uint32_t));
    return word_at(directory->file, block * size + offset % size);
}

static uint64_t stream_size(const struct directory *directory, uint32_t stream)
{
    uint64_t size = directory_word(directory, 1 + stream);
    return size == UINT32_MAX ? 0 : size; // a deleted stream
}

bool msf_has_signature(struct span file)
{
    struct cursor in = cursor_of(file);
    return cursor_accept(&in, span_of(magic, sizeof magic));
}

struct span msf_stream_start(struct span file, uint32_t stream)
{
    struct directory directory = {file, word_at(file, BLOCK_SIZE_AT), word_at(file, BLOCK_MAP_AT)};
    uint64_t size = directory.block_size;
    struct span start = {0};
    if (!msf_has_signature(file) || !size || word_at(file, BLOCK_COUNT_AT) * size > file.size)
        return start;
    uint64_t count = directory_word(&directory, 0), index = 1 + count;
    for (uint32_t i = 0; i < stream; i++)
        index += (stream_size(&directory, i) + size - 1) / size;
    if (stream < count)
        span_slice(file, directory_word(&directory, index) * size,
                   min_u64(size, stream_size(&directory, stream)), &start);
    return start;
}
