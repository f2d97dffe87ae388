// NOLINTBEGIN(bugprone-suspicious-include): they take the place of this processor's files
#include "formats/code_flow_arm64.c"
#include "formats/frame_layout_arm64.c"
#include "formats/machine_arm64.c"
// NOLINTEND(bugprone-suspicious-include)
#include "support/exercise_machine.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_machine(span_of(data, size));
    return 0;
}
