#include "formats/il_map.h"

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
    while (count > 1) {
        size_t half = count / 2;
        entries += entries[half].native_offset <= native_offset ? half : 0;
        count -= half;
    }
    return entries;
}
