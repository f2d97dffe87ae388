#include "base/table.h"
#include "formats/il_map.h"
#include "formats/names.h"
#include "support/fuzz.h"

// What the runtime hands over with no image around it: signatures and native-to-IL maps.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer name = {0};
    AUTO_ARRAY struct il_map_entry *map = NULL;
    name_parameters(span_of(data, size), &name);
    for (int encoding = 0; encoding <= IL_MAP_PACKED_ASYNC; encoding++) {
        il_map_decode(span_of(data, size), encoding, &map);
        il_map_fill_gaps(map, arrlenu(map));
    }
    return 0;
}
