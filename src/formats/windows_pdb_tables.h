// The hash tables inside a Windows PDB.
#pragma once

#include "formats/code_symbols.h"

uint32_t pdb_hash(struct span name);

// A string table with the files' paths. The first is at offset 1, and each has a NUL after it.
void pdb_write_string_table(const struct code_file *files, size_t count, struct buffer *out);

struct pdb_hashed_name {
    struct span name;
    uint32_t bucket;
    uint32_t symbol;
};

// The symbols in the order of a table of names. The caller frees the result.
struct pdb_hashed_name *pdb_hash_names(const struct code_symbol *symbols, size_t count);

// The table by which the public or the global symbols are found. `offsets` locates each symbol's
// record.
void pdb_write_name_table(const struct pdb_hashed_name *names, const uint32_t *offsets,
                          size_t count, struct buffer *out);
