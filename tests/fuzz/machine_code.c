#include "support/exercise_machine.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_machine(span_of(data, size));
    return 0;
}
