// The step between reading a recording and showing it: adds what symbol files can tell now.
#pragma once

#include "profile/profile.h"
#include "symbols/search_path.h"

// Each level includes those before it, and costs more.
enum symbol_detail {
    SYMBOLS_NAMES,  // names of native functions
    SYMBOLS_LINES,  // files and lines
    SYMBOLS_SOURCES // the text of those files
};

struct symbolize_options {
    enum symbol_detail detail;
    const char **symbol_paths; // stb_ds arrays; may be NULL
    const char **source_paths;
    const char *function; // a pattern: only these need source or native lines. NULL for all
};

struct profile_source {
    uint32_t module;
    const char *file;    // equal to the `file` of that module's frames
    const char *text;    // valid UTF-8 in which "\n" ends a line; NULL when it was not found
    const char *origin;  // with text: "local", "embedded", "source link" or "local, unchecked"
    const char *problem; // without text: why, in one sentence
    const char *hash;    // as the compiler gave it, or ""
    const char *link;    // without text: its Source Link URL, or ""
};

// Plain data for views. The profile owns the strings.
struct profile_symbols {
    struct profile_source *sources; // stb_ds array; from SYMBOLS_SOURCES
    const char **missing;  // by module: which symbol file was wanted, or ""; from SYMBOLS_LINES
    const char **warnings; // stb_ds array: stale or damaged symbol files that were passed over
};

// Changes the `function`, `file` and `line` of frames in place, and may append functions.
void profile_symbolize(struct profile *profile, const struct symbolize_options *options,
                       struct profile_symbols *symbols);
void profile_symbols_deinit(struct profile_symbols *symbols);

// NULL when that file was not looked for.
const struct profile_source *profile_symbols_source(const struct profile_symbols *symbols,
                                                    uint32_t module, const char *file);

// Lets the search look inside the profile's single-file applications. It borrows their paths.
void search_path_add_programs(struct search_path *search, const struct profile *profile);
