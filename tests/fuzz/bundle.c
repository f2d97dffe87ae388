#include "formats/bundle.h"

#include "base/table.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(bundle_deinit) struct bundle bundle;
    bundle_init(&bundle, span_of(data, size), NULL);
    array_each (entry, bundle.entries) {
        AUTO_BUFFER struct buffer storage = {0};
        struct span contents;
        if (bundle_read(entry, &storage, &contents, NULL) && contents.size != entry->size)
            abort();
    }
    return 0;
}
