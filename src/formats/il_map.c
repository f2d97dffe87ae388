#include "formats/il_map.h"

#include "base/bisect.h"
#include "base/table.h"
#include "formats/bit_reader.h"

// See vm/debuginfostore.cpp in dotnet/runtime.
void il_map_decode(struct span bounds, enum il_map_encoding encoding, struct il_map_entry **entries)
{
    bool is_packed = encoding != IL_MAP_NIBBLES;
    unsigned source_bits = encoding == IL_MAP_PACKED_ASYNC ? 3 : 2;
    array_clear(*entries);
    struct bit_reader reader = {cursor_of(bounds)};
    uint32_t count = bit_reader_nibbles(&reader);
    uint32_t native_bits = 0, il_bits = 0;
    if (is_packed) {
        native_bits = bit_reader_nibbles(&reader) + 1;
        il_bits = bit_reader_nibbles(&reader) + 1;
        reader = (struct bit_reader){reader.bytes}; // the entries start at the next byte
        if (native_bits > 32 || il_bits > 32)
            return;
    }
    uint32_t native_offset = 0;
    for (uint32_t i = 0; i < count && !reader.bytes.failed; i++) {
        if (is_packed)
            bit_reader_bits(&reader, source_bits);
        native_offset +=
            is_packed ? bit_reader_bits(&reader, native_bits) : bit_reader_nibbles(&reader);
        uint32_t biased =
            is_packed ? bit_reader_bits(&reader, il_bits) : bit_reader_nibbles(&reader);
        if (!is_packed)
            bit_reader_nibbles(&reader);
        arrput(*entries,
               ((struct il_map_entry){native_offset, (int32_t)(biased + (uint32_t)IL_MAP_EPILOG)}));
    }
    if (reader.bytes.failed)
        array_clear(*entries);
}

void il_map_fill_gaps(struct il_map_entry *entries, size_t count)
{
    // The first prolog is the method's own. A later one starts a handler.
    int32_t following = IL_MAP_NO_MAPPING;
    for (size_t i = count; i--;) {
        if (entries[i].il_offset >= 0)
            following = entries[i].il_offset;
        else if (entries[i].il_offset == IL_MAP_PROLOG)
            entries[i].il_offset = entries[i].native_offset ? following : 0;
    }
    int32_t preceding = 0;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].il_offset < 0)
            entries[i].il_offset = preceding;
        preceding = entries[i].il_offset;
    }
}

const struct il_map_entry *il_map_find(const struct il_map_entry *entries, size_t count,
                                       uint32_t native_offset)
{
    if (!count)
        return NULL;
    return &entries[bisect(i, count - 1, entries[i + 1].native_offset <= native_offset)];
}
