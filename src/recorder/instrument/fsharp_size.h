// Tells which methods the F# optimizer may have found small enough to copy into their callers.
#pragma once

#include "il/body.h"
#include "recorder/instrument/module.h"

// False only where it did not. The module must have its PDB.
bool fsharp_may_copy(const struct guest_module *module, uint32_t method,
                     const struct il_body *body);
