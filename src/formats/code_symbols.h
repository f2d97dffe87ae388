// The names and lines of an image's precompiled code, and the symbol files that can hold them.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "formats/readytorun.h"

// Covers the code up to the symbol's next line.
struct code_line {
    uint32_t offset; // from the start of the symbol
    uint32_t file;   // an index of `files`
    uint32_t line;
};

struct code_file {
    const char *path;
    const char *hash; // such as "SHA256:" and hex, or empty
};

// A method with its funclets, or its cold part.
struct code_symbol {
    struct pe_range range;
    struct span name;
    uint32_t first_line, line_count;
};

struct code_symbols {
    struct code_symbol *symbols; // stb_ds arrays; this one in address order
    struct code_line *lines;
    struct code_file *files;
    struct arena arena;
};

// Fills `out`, an empty buffer. Fails when the PDB would be over its limit of size.
bool windows_pdb_write(const struct code_symbols *code, const struct r2r_image *image,
                       const struct pe_codeview *identity, struct buffer *out, struct error *error);

// Whether a PDB that was written here names any source file.
bool windows_pdb_has_lines(struct span pdb);

// Appends version 1 of the ReadyToRun perf map format, which has no lines.
void r2rmap_write(const struct code_symbols *code, const struct r2r_image *image,
                  struct span signature, struct buffer *out);
