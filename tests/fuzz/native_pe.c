// A native library of Windows: its exports and its unwind data.
// NOLINTBEGIN(bugprone-suspicious-include): they take the place of this system's files
#include "formats/machine_x64.c"
#include "symbols/native_image_windows_x64.c"
// NOLINTEND(bugprone-suspicious-include)
#include "support/exercise_native.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pe_image pe;
    if (pe_init(&pe, span_of(data, size), PE_FLAT, NULL))
        exercise_native(pe.bytes, pe_section_at(&pe, 0).file_offset);
    return 0;
}
