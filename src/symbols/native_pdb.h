// The names of a native Windows library's functions, from its PDB.
#pragma once

#include "base/buffer.h"

struct native_pdb;

// Both files are local, and known to match. NULL when they cannot be read here.
struct native_pdb *native_pdb_open(const char *module_path, const char *pdb_path,
                                   struct error *error);
void native_pdb_close(struct native_pdb *pdb);

// Appends the name of the function that holds the RVA. False when there is none.
bool native_pdb_name(struct native_pdb *pdb, uint64_t address, struct buffer *name);
// The line of that instruction, or 0. Appends the path to `file`.
uint32_t native_pdb_line(struct native_pdb *pdb, uint64_t address, struct buffer *file);
