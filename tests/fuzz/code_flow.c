#include "formats/code_flow.h"
#include "formats/machine.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = span_of(data, size);
    code_flow_rule(bytes, 0, size % 2);
    machine_unwind_rule(machine_unwind_data(bytes), bytes, (uint32_t)size / 2, size % 2);
    return 0;
}
