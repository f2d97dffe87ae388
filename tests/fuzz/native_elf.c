// The input is read as a native library, and as its debug file.
#include "support/exercise_native.h"
#include "support/fuzz.h"
#include "symbols/dwarf.h"

// For a damaged register number, libdw takes up to 2 GB once, or does without. docs/limits.md has
// that limit; here it does without, so that the fuzzer can go on to other faults.
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__asan_default_options(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "max_allocation_size_mb=64:allocator_may_return_null=1";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_native(span_of(data, size), 0);
    struct debug_facts facts;
    debug_facts_read(span_of(data, size), &facts, NULL);
    debug_facts_deinit(&facts);
    return 0;
}
