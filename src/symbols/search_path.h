// The places where symbol files may be, besides the module's own folder.
#pragma once

#include "base/arena.h"

struct symbol_place {
    const char *location; // a folder, or the URL of a server
    const char *cache;    // where a server's downloads go ("" if nowhere); NULL for a folder
};

struct search_path {
    struct symbol_place *places; // stb_ds array, in the order of search
    const char *symbol_cache;    // NULL when the user has no cache folder
    const char *source_cache;    // likewise
    const char *download_cache;  // the last "cache*" folder, or else `symbol_cache`
    const char **programs; // stb_ds array of borrowed paths: what may be a single-file application
    struct arena arena;
};

// Takes `count` strings in the syntax of _NT_SYMBOL_PATH, then that variable itself. It touches no
// file.
void search_path_init(struct search_path *search, const char *const *paths, size_t count);
void search_path_deinit(struct search_path *search);

// Adds Microsoft's and NuGet's public servers, unless the user named a server.
void search_path_add_default_servers(struct search_path *search);
