#include "symbols/search_path.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *path = arena_copy(&arena, span_of(data, size));
    struct search_path search;
    search_path_init(&search, &path, 1);
    search_path_deinit(&search);
    return 0;
}
