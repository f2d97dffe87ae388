// What the commands that read a recording share about symbols.
#pragma once

#include "cli/command.h"
#include "profile/symbolize.h"
#include "symbols/search_path.h"

#define SYMBOL_PATH_OPTION                                                            \
    {                                                                                 \
        "symbol-path", 0, "PATH",                                                     \
            "also look for symbol files here; written as _NT_SYMBOL_PATH; repeatable" \
    }
#define SOURCE_PATH_OPTION                                                          \
    {                                                                               \
        "source-path", 0, "DIR", "also look for source files below DIR; repeatable" \
    }
#define MODULE_OPTION                                                                            \
    {                                                                                            \
        "module", 'm', "PATTERN", "only modules whose name holds PATTERN; * and ? are wildcards" \
    }

// Runs profile_symbolize with --symbol-path and --source-path, and prints its warnings. `function`
// is as in struct symbolize_options. Afterwards call profile_symbols_deinit.
void symbolize_as_asked(const struct arguments *arguments, struct profile *profile,
                        enum symbol_detail detail, const char *function,
                        struct profile_symbols *symbols);

// From --symbol-path, with the default servers if it names none.
void search_path_as_asked(const struct arguments *arguments, struct search_path *search);

// The modules that are files and fit --module, as an stb_ds array of indexes: those that have
// frames, then with `all` the rest. NULL, with the reason, when there is none.
uint32_t *modules_as_asked(const struct arguments *arguments, const struct profile *profile,
                           bool all, struct error *error);
