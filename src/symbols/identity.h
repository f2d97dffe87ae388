// What ties a module to its symbol files, so that they can be found without the module itself.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_IL_OFFSET = -1
};

enum module_kind {
    MODULE_LABEL, // no file: the kernel, dynamic methods
    MODULE_MANAGED,
    MODULE_NATIVE
};

// Strings are borrowed, and empty when they do not apply.
struct module_identity {
    enum module_kind kind;
    const char *id;           // lower-case hex of the raw bytes: the MVID, or the ELF build ID
    const char *pdb_path;     // as the compiler wrote it
    const char *pdb_id;       // lower-case hex of the raw bytes: GUID, then stamp (portable) or age
    const char *pdb_checksum; // such as "SHA256:" and hex
    bool pdb_is_portable;
    bool pdb_is_embedded;
};

// A native library of Windows has a PDB, where one of Linux has a debug file.
static inline bool has_native_pdb(const struct module_identity *identity)
{
    return identity->kind == MODULE_NATIVE && identity->pdb_path && *identity->pdb_path;
}
