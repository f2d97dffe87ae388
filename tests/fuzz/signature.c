// What the runtime hands over with no image around it: signatures and debug information.
#include "base/table.h"
#include "formats/debug_chunks.h"
#include "formats/generated_name.h"
#include "formats/il_map.h"
#include "formats/inline_tree.h"
#include "formats/names.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = span_of(data, size), chunks[CHUNK_COUNT];
    AUTO_BUFFER struct buffer name = {0};
    name_parameters(bytes, NO_SIGNATURE_CLASSES, &name);
    struct cursor in = cursor_of(bytes);
    name_signature_type(&in, NULL, 0, NAME_QUALIFIED, &name);
    generated_name_parse(bytes);

    AUTO_ARRAY struct il_map_entry *map = NULL;
    for (int encoding = 0; encoding <= IL_MAP_PACKED_ASYNC; encoding++) {
        il_map_decode(bytes, encoding, &map);
        il_map_fill_gaps(map, arrlenu(map));
        il_map_find(map, arrlenu(map), (uint32_t)size);
    }
    in = cursor_of(bytes);
    debug_chunks_read(&in, chunks);
    struct inline_reader tree = inline_reader_of(bytes);
    while (inline_next_node(&tree) || inline_next_mapping(&tree)) {
    }
    return 0;
}
