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

// What `symbols status` and `symbols fetch` work on.
struct chosen_modules {
    struct profile profile;
    uint32_t *indexes; // stb_ds array: modules that are files and fit --module, sampled ones first
    struct search_path search; // from --symbol-path, with the default servers if it names none
};

// Reads the recording that is the operand. Without `all`, only modules that have frames are chosen.
// Choosing none is a failure. Call chosen_modules_deinit after a failure too.
bool chosen_modules_init(struct chosen_modules *chosen, const struct arguments *arguments, bool all,
                         struct error *error);
void chosen_modules_deinit(struct chosen_modules *chosen);
