// Telling which build a Windows PDB belongs to.
#pragma once

#include "formats/pe.h"

bool windows_pdb_read_guid(struct span bytes, uint8_t guid[PE_GUID_SIZE], struct error *error);
