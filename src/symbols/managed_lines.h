// Turns a method and an IL offset into a source line, for one module.
#pragma once

#include "symbols/search.h"

struct source_line {
    const char *file;      // as the compiler wrote it
    const char *file_hash; // such as "SHA256:" and hex; empty when the PDB has none
    uint32_t line;
};

struct managed_lines;

// Touches no file until the first question. Copies `identity` and `path`. `search` and `bytes` (the
// module's file, or empty) must outlive the result.
NEVER_NULL struct managed_lines *managed_lines_new(const struct search_path *search,
                                                   const struct module_identity *identity,
                                                   const char *path, struct span bytes);
void managed_lines_free(struct managed_lines *lines);

// False when there is no matching PDB, the method has no source, or `il_offset` is NO_IL_OFFSET.
// For a prolog, pass 0. The strings last as long as `lines`.
bool managed_lines_find(struct managed_lines *lines, uint32_t token, int32_t il_offset,
                        struct source_line *line);

// The outcome of the search for the PDB, which this starts if nothing has yet.
const struct symbol_file *managed_lines_file(struct managed_lines *lines);
