// Finds the symbol file of a module: a portable PDB, or an ELF debug file. It never uses the
// network, and never returns a file that belongs to another build.
#pragma once

#include "os/file.h"
#include "symbols/search_path.h"
#include "symbols/wanted.h"

struct symbol_attempt {
    char *place;
    enum attempt_outcome outcome;
    char *reason; // empty for a match
};

struct symbol_file {
    const char *path;                // NULL when nothing matched; may be the module's own path
    struct span bytes;               // native modules: the whole ELF file
    struct portable_pdb pdb;         // managed modules
    struct symbol_attempt *attempts; // stb_ds array: each place tried, in order
    struct wanted_file wanted;       // zeroed when the module can have no symbol file
    struct mapped_file mapping;
};

// `module_bytes` is the module's file if the caller has it, and must then outlive `file`; if it is
// empty, the file is read from `module_path`. Call symbol_file_deinit whatever the result.
bool symbol_file_find(struct symbol_file *file, const struct search_path *search,
                      const struct module_identity *identity, const char *module_path,
                      struct span module_bytes);
void symbol_file_deinit(struct symbol_file *file);

// The first file that was there but could not be used, or NULL.
const struct symbol_attempt *symbol_file_refusal(const struct symbol_file *file);
// One sentence on why a search failed: what was wanted, and the first file that was passed over.
void symbol_file_explain(const struct symbol_file *file, struct buffer *words);
