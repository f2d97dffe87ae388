// Which methods attributes take out of coverage.
#pragma once

#include "recorder/instrument/module.h"

// Gives a flag for each MethodDef row, and row 0; the caller frees them. An attribute on an
// assembly, type, property, event or method also covers the lambdas, local functions and state
// machines written in it. `names` is an stb_ds array of attribute names, with or without their
// namespace and "Attribute"; `used` has a flag for each, which is set if it occurs. `generated` has
// a flag for each of the PDB's documents, and row 0, which is set for a file that a tool wrote.
bool *excluded_methods(const struct guest_module *module, const struct portable_pdb *pdb,
                       const char *const *names, bool *used, const bool *generated);
