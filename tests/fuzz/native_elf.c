// The input is read as a native library, and as its debug file.
#include "support/exercise_native.h"
#include "support/fuzz.h"
#include "symbols/dwarf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_native(span_of(data, size), 0);
    struct debug_facts facts;
    debug_facts_read(span_of(data, size), &facts, NULL);
    debug_facts_deinit(&facts);
    return 0;
}
