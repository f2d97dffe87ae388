#include "support/fuzz.h"
#include "support/json_oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_check(span_of(data, size));
    return 0;
}
