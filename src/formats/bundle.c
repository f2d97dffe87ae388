// See Microsoft.NET.HostModel/Bundle/Manifest.cs in dotnet/runtime.
#include "formats/bundle.h"

#include "base/cursor.h"
#include "base/table.h"
#include "formats/inflate.h"
#include <strings.h>

enum {
    BUNDLE_VERSION = 6, // of .NET 6 and later
    HEADER_LOCATIONS_SIZE = 40
};

// Every host holds this marker, after the offset of the manifest, which is 0 if there is none.
static const uint8_t marker[] = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
                                 0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
                                 0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};

static uint64_t find_manifest(struct span bytes)
{
    struct cursor cursor = cursor_at(bytes, sizeof(uint64_t));
    while (cursor_remaining(&cursor) >= sizeof marker) {
        // The second byte is far rarer in machine code than the first.
        const uint8_t *next = bytes.data + cursor.position;
        const uint8_t *hit = memchr(next + 1, marker[1], cursor_remaining(&cursor) - 1);
        if (!hit)
            break;
        cursor_skip(&cursor, (size_t)(hit - next) - 1);
        struct cursor offset = cursor_at(bytes, cursor.position - sizeof(uint64_t));
        if (cursor_accept(&cursor, span_of(marker, sizeof marker)))
            return cursor_u64(&offset);
        cursor_skip(&cursor, 1);
    }
    return 0;
}

bool bundle_is_present(struct span bytes)
{
    return find_manifest(bytes) != 0;
}

static bool read_entry(struct cursor *manifest, struct bundle_entry *entry)
{
    entry->offset = cursor_u64(manifest);
    entry->size = cursor_u64(manifest);
    uint64_t compressed_size = cursor_u64(manifest);
    entry->is_compressed = compressed_size != 0;
    entry->type = cursor_u8(manifest);
    struct span path = cursor_bytes(manifest, cursor_varint(manifest));
    if (manifest->failed ||
        !span_slice(manifest->bytes, entry->offset, compressed_size ? compressed_size : entry->size,
                    &entry->stored))
        return false;
    entry->path = xcalloc(path.size + 1, 1);
    memcpy(entry->path, path.data, path.size);
    return true;
}

bool bundle_init(struct bundle *bundle, struct span bytes, struct error *error)
{
    *bundle = (struct bundle){0};
    uint64_t offset = find_manifest(bytes);
    if (!offset)
        return error_set(error, "not a single-file application");
    struct cursor manifest = cursor_at(bytes, offset);
    uint32_t version = cursor_u32(&manifest);
    cursor_skip(&manifest, 4);
    uint32_t count = cursor_u32(&manifest);
    if (!manifest.failed && version != BUNDLE_VERSION)
        return error_set(error, "single-file bundle version %u is not supported", version);
    cursor_skip(&manifest, cursor_varint(&manifest)); // the bundle's ID
    cursor_skip(&manifest, HEADER_LOCATIONS_SIZE);
    uint64_t stored = 0; // entries that shared their bytes could each inflate them anew
    for (struct bundle_entry entry; count && read_entry(&manifest, &entry); count--) {
        arrput(bundle->entries, entry);
        stored += entry.stored.size;
    }
    if (!count && !manifest.failed && stored <= bytes.size)
        return true;
    bundle_deinit(bundle);
    return error_set(error, "the file is damaged: its single-file manifest is not valid");
}

void bundle_deinit(struct bundle *bundle)
{
    array_each (entry, bundle->entries)
        free(entry->path);
    arrfree(bundle->entries);
}

const struct bundle_entry *bundle_find(const struct bundle *bundle, const char *path)
{
    array_each (entry, bundle->entries)
        if (!strcasecmp(entry->path, path))
            return entry;
    return NULL;
}

const struct bundle_entry *bundle_find_offset(const struct bundle *bundle, uint64_t offset)
{
    array_each (entry, bundle->entries)
        if (offset >= entry->offset && offset - entry->offset < entry->stored.size)
            return entry;
    return NULL;
}

bool bundle_read(const struct bundle_entry *entry, struct buffer *storage, struct span *contents,
                 struct error *error)
{
    if (entry->is_compressed && !inflate_exactly(entry->stored, entry->size, storage, error))
        return error_prefix(error, "%s", entry->path);
    *contents = entry->is_compressed ? buffer_span(storage) : entry->stored;
    return true;
}
