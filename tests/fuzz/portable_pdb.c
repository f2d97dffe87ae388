#include "support/exercise_pdb.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_pdb(span_of(data, size));
    return 0;
}
