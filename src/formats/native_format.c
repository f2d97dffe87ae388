#include "formats/native_format.h"

enum {
    BLOCK_SIZE = 16
};

// The count of low one bits in the first byte is the count of bytes that follow.
static uint32_t read_number(struct cursor *cursor, unsigned *bits)
{
    uint32_t first = cursor_u8(cursor);
    unsigned more = (unsigned)__builtin_ctz(~first);
    *bits = more < 4 ? 7 * (more + 1) : 32;
    if (more > 4)
        cursor_fail(cursor);
    if (more >= 4)
        return cursor_u32(cursor);
    uint32_t value = first;
    for (unsigned i = 1; i <= more; i++)
        value |= (uint32_t)cursor_u8(cursor) << 8 * i;
    return value >> (more + 1);
}

uint32_t native_unsigned(struct cursor *cursor)
{
    unsigned bits;
    return read_number(cursor, &bits);
}

static int64_t native_signed(struct cursor *cursor)
{
    unsigned bits;
    int64_t value = read_number(cursor, &bits);
    return value >> (bits - 1) ? value - ((int64_t)1 << bits) : value;
}

// `size_code` is 0, 1 or 2, for offsets of 1, 2 or 4 bytes.
static uint32_t read_offset(struct span table, uint64_t index, unsigned size_code)
{
    struct cursor entry = cursor_at(table, index << size_code);
    return size_code == 0   ? cursor_u8(&entry)
           : size_code == 1 ? cursor_u16(&entry)
                            : cursor_u32(&entry);
}

struct native_array native_array_of(struct span bytes)
{
    struct cursor cursor = cursor_of(bytes);
    uint32_t header = native_unsigned(&cursor);
    struct native_array array = {cursor_rest(&cursor), header >> 2, header & 3};
    if ((uint64_t)(array.count / BLOCK_SIZE) << array.offset_size > array.bytes.size)
        array.count = 0;
    return array;
}

struct cursor native_array_get(const struct native_array *array, uint32_t index)
{
    struct cursor cursor =
        cursor_at(array->bytes, read_offset(array->bytes, index / BLOCK_SIZE, array->offset_size));
    if (index >= array->count)
        cursor_fail(&cursor);
    // Each block is a binary tree. The low bits of a node say which children it has; a node with
    // neither is the block's only element below that point.
    for (uint32_t bit = BLOCK_SIZE / 2; bit && !cursor.failed; bit /= 2) {
        size_t start = cursor.position;
        uint32_t node = native_unsigned(&cursor);
        if (!(node & 3) && node >> 2 == index % BLOCK_SIZE)
            break;
        if (!(node & (index & bit ? 2 : 1)))
            cursor_fail(&cursor);
        else if (index & bit)
            cursor_seek(&cursor, start + (node >> 2));
    }
    return cursor;
}

struct native_hashtable native_hashtable_of(struct span bytes)
{
    struct cursor cursor = cursor_of(bytes);
    uint8_t header = cursor_u8(&cursor);
    struct span buckets = cursor_rest(&cursor);
    uint64_t bucket_count = 1ULL << min_u64(header >> 2, 32);
    return (struct native_hashtable){cursor_at(buckets, read_offset(buckets, 0, header & 3)),
                                     read_offset(buckets, bucket_count, header & 3)};
}

bool native_hashtable_next(struct native_hashtable *table, struct cursor *element)
{
    if (table->entries.position >= table->end)
        return false;
    cursor_skip(&table->entries, 1); // the low byte of the hash
    int64_t start = (int64_t)table->entries.position;
    *element = cursor_at(table->entries.bytes, (uint64_t)(start + native_signed(&table->entries)));
    return !table->entries.failed;
}
