// What the commands that read a recording share about symbols.
#pragma once

#include "cli/command.h"
#include "profile/symbolize.h"

#define SYMBOL_PATH_OPTION                                                            \
    {                                                                                 \
        "symbol-path", 0, "PATH",                                                     \
            "also look for symbol files here; written as _NT_SYMBOL_PATH; repeatable" \
    }
#define SOURCE_PATH_OPTION                                                          \
    {                                                                               \
        "source-path", 0, "DIR", "also look for source files below DIR; repeatable" \
    }

// Runs profile_symbolize with --symbol-path and --source-path, and prints its warnings. `function`
// is as in struct symbolize_options. Afterwards call profile_symbols_deinit.
void symbolize_as_asked(const struct arguments *arguments, struct profile *profile,
                        enum symbol_detail detail, const char *function,
                        struct profile_symbols *symbols);
