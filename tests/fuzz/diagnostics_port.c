// The input is a runtime's reply to a command, or its rundown.
#include "recorder/rundown.h"
#include "support/answered_call.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_answer(span_of(data, min_u64(size, 64)), &(uint64_t){0});
    AUTO_BUFFER struct buffer list = {0};
    rundown_list_code(span_of(data, size), &list, NULL);
    return 0;
}
