// Maps from a method's native code to its IL, for JIT and precompiled code alike.
#pragma once

#include "base/span.h"

// The values that the runtime uses for code that belongs to no IL instruction.
enum {
    IL_MAP_NO_MAPPING = -1,
    IL_MAP_PROLOG = -2,
    IL_MAP_EPILOG = -3
};

// Covers the code up to the next entry. A map is sorted by native offset.
struct il_map_entry {
    uint32_t native_offset;
    int32_t il_offset;
};

enum il_map_encoding {
    IL_MAP_NIBBLES,
    IL_MAP_PACKED,      // .NET 10
    IL_MAP_PACKED_ASYNC // from .NET 11, with one more flag in each entry
};

// Replaces the contents of an stb_ds array with the runtime's compressed "bounds", or with nothing
// when they are damaged.
void il_map_decode(struct span bounds, enum il_map_encoding encoding,
                   struct il_map_entry **entries);

// Charges a prolog to the IL that follows it, and an epilog or unmapped code to the IL before it,
// so that every entry has a real offset.
void il_map_fill_gaps(struct il_map_entry *entries, size_t count);

// The last entry that starts at or before the offset, or else the first. NULL in an empty map.
const struct il_map_entry *il_map_find(const struct il_map_entry *entries, size_t count,
                                       uint32_t native_offset);
