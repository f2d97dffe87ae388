// Makes the symbol file of a ReadyToRun image.
#pragma once

#include "symbols/image_set.h"

enum symbol_format {
    SYMBOLS_PDB,
    SYMBOLS_R2RMAP
};

struct made_symbols {
    char *key; // the file's path in a symbol store, which cannot lead out of it
    struct buffer contents;
    uint32_t method_count;
    uint32_t methods_with_lines;
    uint32_t methods_with_tokens; // that have a token in place of a name
};

// `file` is what image_set_code_holder gave. Call made_symbols_deinit whatever the result.
bool made_symbols_init(struct made_symbols *made, struct image_set *set, struct set_image *file,
                       enum symbol_format format, struct error *error);
void made_symbols_deinit(struct made_symbols *made);
