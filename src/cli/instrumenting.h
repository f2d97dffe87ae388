// What `cover` and `trace` share.
#pragma once

#include "cli/symbol_options.h"
#include "recorder/instrument/session.h"

#define INSTRUMENTING_OPTIONS                                                            \
    {"exclude", 'x', "PATTERN", "leave out these methods; repeatable"},                  \
        {"show-il", 0, "PATTERN", "print these methods' IL before and after rewriting"}, \
        {"quiet", 'q', NULL, "leave out the closing summary"}, SYMBOL_PATH_OPTION,       \
        SOURCE_PATH_OPTION

struct instrumented_run {
    struct instrument_session session;
    const char **symbol_paths, **source_paths;
};

// Reads --include and INSTRUMENTING_OPTIONS.
void instrumented_run_init(struct instrumented_run *run, const struct arguments *arguments,
                           struct instrumenter *instrumenter);
void instrumented_run_deinit(struct instrumented_run *run);

// Runs the command, then prints --show-il and the methods that were not rewritten. False, with the
// cause printed, when there are no results to write.
bool instrumented_run_execute(struct instrumented_run *run, const struct arguments *arguments);

// Prints an error for each pattern that matched nothing, and returns whether there was none.
// `scope` completes "matches no method".
bool instrumented_run_check_patterns(const struct instrumented_run *run, const char *scope);

// The command's own exit code if it failed, or else `status`.
int instrumented_run_status(const struct instrumented_run *run, int status);
