// The native-to-IL maps of a ReadyToRun image. See vm/debuginfostore.cpp in dotnet/runtime.
#include "base/table.h"
#include "formats/native_format.h"
#include "formats/readytorun.h"

enum {
    FIRST_PACKED_VERSION = 16,
    PACKED_SOURCE_BITS = 2
};

// Reads bits from the lowest of each byte up.
struct bit_reader {
    struct cursor bytes;
    uint64_t bits;
    unsigned count;
};

// `count` is at most 32.
static uint32_t read_bits(struct bit_reader *reader, unsigned count)
{
    for (; reader->count < count; reader->count += 8)
        reader->bits |= (uint64_t)cursor_u8(&reader->bytes) << reader->count;
    uint32_t value = (uint32_t)(reader->bits & ((1ULL << count) - 1));
    reader->bits >>= count;
    reader->count -= count;
    return value;
}

// Three bits in each nibble, highest first; the fourth says that more follow.
static uint32_t read_nibbles(struct bit_reader *reader)
{
    uint32_t value = 0;
    for (int i = 0; i < 11; i++) {
        uint32_t nibble = read_bits(reader, 4);
        value = value << 3 | (nibble & 7);
        if (!(nibble & 8))
            return value;
    }
    cursor_fail(&reader->bytes);
    return 0;
}

static struct span find_bounds(const struct r2r_image *image, uint32_t first_function)
{
    struct native_array methods = native_array_of(image->debug_info);
    struct bit_reader header = {native_array_get(&methods, first_function)};
    // Methods with the same information share it: a number above zero says how far back it lies.
    size_t start = header.bytes.position;
    uint32_t distance = native_unsigned(&header.bytes);
    if (distance)
        cursor_seek(&header.bytes, (uint64_t)start - distance);
    uint32_t size = read_nibbles(&header);
    read_nibbles(&header); // the size of the variables' locations
    return cursor_bytes(&header.bytes, size);
}

void r2r_read_il_map(const struct r2r_image *image, uint32_t first_function,
                     struct il_map_entry **entries)
{
    array_clear(*entries);
    struct bit_reader reader = {cursor_of(find_bounds(image, first_function))};
    uint32_t count = read_nibbles(&reader);
    bool is_packed = image->major_version >= FIRST_PACKED_VERSION;
    uint32_t native_bits = 0, il_bits = 0;
    if (is_packed) {
        native_bits = read_nibbles(&reader) + 1;
        il_bits = read_nibbles(&reader) + 1;
        reader = (struct bit_reader){reader.bytes}; // the entries start at the next byte
        if (native_bits > 32 || il_bits > 32)
            return;
    }
    uint32_t native_offset = 0;
    for (uint32_t i = 0; i < count && !reader.bytes.failed; i++) {
        if (is_packed)
            read_bits(&reader, PACKED_SOURCE_BITS);
        native_offset += is_packed ? read_bits(&reader, native_bits) : read_nibbles(&reader);
        uint32_t biased = is_packed ? read_bits(&reader, il_bits) : read_nibbles(&reader);
        if (!is_packed)
            read_nibbles(&reader);
        arrput(*entries,
               ((struct il_map_entry){native_offset, (int32_t)(biased + (uint32_t)IL_MAP_EPILOG)}));
    }
    if (reader.bytes.failed)
        array_clear(*entries);
}
