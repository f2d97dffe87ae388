// An image file or a single-file application, with the assemblies and PDBs that it leads to.
#pragma once

#include "formats/bundle.h"
#include "symbols/managed_image.h"
#include "symbols/managed_lines.h"

struct set_image {
    char *path;                  // of the file; in a bundle, the bundle's path and the entry's
    struct managed_image *image; // NULL when it could not be opened
    struct managed_lines *lines; // made on first use
    bool is_foreign;             // it is some other kind of file, not a damaged assembly
    struct error error;          // why there is no image
    struct span bytes;
    struct mapped_file file;
    struct buffer inflated;
};

struct image_set {
    struct set_image **inputs; // stb_ds array: the file itself, or the assemblies of its bundle
    struct set_image **images; // stb_ds array: those, and every file that was opened since
    struct known_name {
        char *key;
        struct set_image *value; // NULL when no folder has it
    } * names;                   // stb_ds table of the file names that were asked for
    const struct search_path *pdb_search;
    char **folders; // stb_ds array: where other assemblies may be
    struct set_image *bundle_file;
    struct bundle bundle;
    struct set_image *last_definer;
};

// `references` is an stb_ds array of further folders with assemblies. The set must stay where it
// is. An input that cannot be opened has an error of its own.
void image_set_init(struct image_set *set, const char *path, const char *const *references,
                    const struct search_path *pdb_search);
void image_set_deinit(struct image_set *set);

// The image that holds the precompiled code of `input`: itself, or its composite image.
struct set_image *image_set_code_holder(struct image_set *set, struct set_image *input,
                                        struct error *error);

// The source line of an IL offset in a method that an image of the set defines.
bool image_set_find_line(struct image_set *set, const struct precompiled_code *code,
                         int32_t il_offset, struct source_line *line);
