#include "formats/frame_layout.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t height;
    frame_pointer_height(span_of(data, size), &height);
    return 0;
}
