// The PE container, the metadata and the names made from it, as a file and as loaded.
#include "support/exercise_image.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_image(span_of(data, size), PE_FLAT);
    exercise_image(span_of(data, size), PE_MAPPED);
    return 0;
}
