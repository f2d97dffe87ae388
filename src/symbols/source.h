// Finds the text that a module was compiled from. It never uses the network.
#pragma once

#include "formats/portable_pdb.h"
#include "symbols/search_path.h"

enum source_origin {
    SOURCE_LOCAL,
    SOURCE_EMBEDDED,
    SOURCE_LINK // downloaded earlier
};

struct source_request {
    const char *file;               // as the compiler wrote it
    const char *hash;               // as in struct source_line; if empty, any text is accepted
    const char *module_path;        // the folders above it are tried as source roots; may be ""
    const struct portable_pdb *pdb; // for embedded source and Source Link; may be NULL
    uint32_t document;              // the file's row in `pdb`
};

struct source {
    struct buffer text; // valid UTF-8 with no BOM; "\n" alone ends a line
    enum source_origin origin;
    char *local_path; // for SOURCE_LOCAL: where the file is on this machine
};

struct source_finder;

// `roots` are folders that may hold the source, tried before the working folder and those above
// it. They and `search` must outlive the result.
NEVER_NULL struct source_finder *source_finder_new(const struct search_path *search,
                                                   const char *const *roots, size_t count);
void source_finder_free(struct source_finder *finder);

// Tries this machine's files, then the PDB, then the cache. A file that differs from the compiled
// one only in its line ends or BOM is accepted. On failure there is nothing to free.
bool source_find(struct source_finder *finder, const struct source_request *request,
                 struct source *source, struct error *error);
void source_deinit(struct source *source);

// Where a downloaded file with this hash is kept; NULL if it cannot be. The caller frees it.
char *source_cache_path(const struct search_path *search, const char *hash);
