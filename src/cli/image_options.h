// What the commands that read native images share.
#pragma once

#include "cli/command.h"
#include "symbols/image_set.h"

#define LINES_OPTION                                                                          \
    {                                                                                         \
        "lines", 0, "PDB_DIR",                                                                \
            "also look for the assemblies' PDBs here; written as _NT_SYMBOL_PATH; repeatable" \
    }
#define REFERENCE_OPTION                                                        \
    {                                                                           \
        "reference", 'r', "DIR",                                                \
            "also look here for assemblies that an image refers to; repeatable" \
    }

struct image_options {
    struct search_path pdb_search;
    const char **references; // stb_ds array
    bool lines_are_wanted;
};

void image_options_init(struct image_options *options, const struct arguments *arguments);
void image_options_deinit(struct image_options *options);

// Says which PDBs were refused, and with --lines also which were not found. False when a PDB was
// refused although --lines was given.
bool explain_missing_lines(const struct image_options *options, struct image_set *set);
