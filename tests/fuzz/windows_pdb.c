#include "formats/code_symbols.h"
#include "formats/windows_pdb_id.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t guid[PE_GUID_SIZE];
    windows_pdb_read_guid(span_of(data, size), guid, NULL);
    windows_pdb_has_lines(span_of(data, size));
    return 0;
}
