#include "support/fuzz.h"
#include "symbols/dwarf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct debug_facts facts;
    debug_facts_read(span_of(data, size), &facts, NULL);
    debug_facts_deinit(&facts);
    return 0;
}
