// See "The PDB Info Stream" in LLVM's documentation.
#include "formats/windows_pdb_id.h"

#include "formats/msf.h"

enum {
    INFO_STREAM = 1,
    GUID_AT = 12
};

bool windows_pdb_read_guid(struct span bytes, uint8_t guid[PE_GUID_SIZE], struct error *error)
{
    if (!msf_has_signature(bytes))
        return error_set(error, "it is not a Windows PDB");
    struct cursor info = cursor_at(msf_stream_start(bytes, INFO_STREAM), GUID_AT);
    cursor_copy(&info, PE_GUID_SIZE, guid);
    return !info.failed || error_set(error, "it is damaged or cut short");
}
