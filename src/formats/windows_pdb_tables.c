#include "formats/windows_pdb_tables.h"

#include <strings.h>

enum {
    NAME_BUCKETS = 4096,
    HASH_RECORD_SIZE = 8,
    HASH_RECORD_SIZE_IN_MEMORY = 12 // of a 32-bit reader, by which buckets are located
};

uint32_t pdb_hash(struct span name)
{
    struct cursor text = cursor_of(name);
    uint32_t hash = 0;
    while (cursor_remaining(&text) >= 4)
        hash ^= cursor_u32(&text);
    if (cursor_remaining(&text) >= 2)
        hash ^= cursor_u16(&text);
    hash ^= cursor_u8(&text);
    hash |= 0x20202020; // either letter case
    hash ^= hash >> 11;
    return hash ^ hash >> 16;
}

void pdb_write_string_table(const struct code_file *files, size_t count, struct buffer *out)
{
    uint32_t bucket_count = (uint32_t)count * 2 + 1;
    AUTO_FREE uint32_t *buckets = xcalloc(bucket_count, sizeof *buckets);
    AUTO_BUFFER struct buffer strings = {0};
    buffer_u8(&strings, 0);
    for (size_t i = 0; i < count; i++) {
        struct span path = span_of_string(files[i].path);
        uint32_t bucket = pdb_hash(path) % bucket_count;
        while (buckets[bucket])
            bucket = (bucket + 1) % bucket_count;
        buckets[bucket] = (uint32_t)strings.size;
        buffer_append(&strings, path.data, path.size + 1);
    }
    buffer_u32(out, 0xeffeeffe);
    buffer_u32(out, 1); // the version of the hash
    buffer_u32(out, (uint32_t)strings.size);
    buffer_append(out, strings.data, strings.size);
    buffer_u32(out, bucket_count);
    buffer_append(out, buckets, bucket_count * sizeof *buckets);
    buffer_u32(out, (uint32_t)count);
}

static bool is_ascii(struct span name)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < name.size; i++)
        bits |= name.data[i];
    return bits < 0x80;
}

// Microsoft's reader stops searching a bucket early, so it needs exactly this order.
static int compare_names(const void *left, const void *right)
{
    const struct pdb_hashed_name *a = left, *b = right;
    if (a->bucket != b->bucket)
        return compare_u64(a->bucket, b->bucket);
    if (a->name.size != b->name.size)
        return compare_u64(a->name.size, b->name.size);
    int order =
        is_ascii(a->name) && is_ascii(b->name)
            ? strncasecmp((const char *)a->name.data, (const char *)b->name.data, a->name.size)
            : memcmp(a->name.data, b->name.data, a->name.size);
    return order ? order : compare_u64(a->symbol, b->symbol);
}

struct pdb_hashed_name *pdb_hash_names(const struct code_symbol *symbols, size_t count)
{
    struct pdb_hashed_name *names = xcalloc(count, sizeof *names);
    for (uint32_t i = 0; i < count; i++)
        names[i] =
            (struct pdb_hashed_name){symbols[i].name, pdb_hash(symbols[i].name) % NAME_BUCKETS, i};
    qsort(names, count, sizeof *names, compare_names);
    return names;
}

void pdb_write_name_table(const struct pdb_hashed_name *names, const uint32_t *offsets,
                          size_t count, struct buffer *out)
{
    uint32_t used_buckets[NAME_BUCKETS / 32 + 1] = {0};
    AUTO_BUFFER struct buffer starts = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i && names[i].bucket == names[i - 1].bucket)
            continue;
        used_buckets[names[i].bucket / 32] |= 1U << names[i].bucket % 32;
        buffer_u32(&starts, i * HASH_RECORD_SIZE_IN_MEMORY);
    }
    buffer_u32(out, UINT32_MAX);
    buffer_u32(out, 0xeffe0000 + 19990810);
    buffer_u32(out, (uint32_t)count * HASH_RECORD_SIZE);
    buffer_u32(out, (uint32_t)(sizeof used_buckets + starts.size));
    for (size_t i = 0; i < count; i++) {
        buffer_u32(out, offsets[names[i].symbol] + 1);
        buffer_u32(out, 1); // a count of references
    }
    buffer_append(out, used_buckets, sizeof used_buckets);
    buffer_append(out, buffer_text(&starts), starts.size);
}
