// Opening the recording that a command reads, and choosing samples from it.
#pragma once

#include "cli/symbol_options.h"
#include "os/file.h"
#include "views/view.h"

// Whether the path is "-", for standard input, or leads to a pipe.
bool input_is_stream(const char *path);

// Reads a .clens or .nettrace file into a profile fresh from profile_init, and says on standard
// error if it was cut short or damaged.
bool profile_load(const char *path, struct profile *profile, struct error *error);

#define SELECTION_OPTIONS                                                                   \
    {"event", 'e', "cpu|wall|alloc|locks|exceptions", "what to weigh (default: cpu)"},      \
        {"function", 'f', "PATTERN",                                                        \
         "only stacks through a function whose name holds PATTERN; * and ? are wildcards"}, \
        {"thread", 't', "THREAD",                                                           \
         "only the thread with this ID, or those whose name holds this pattern"},           \
        {"raw-frames", 0, NULL, "show async code as it ran, with the task machinery"},      \
        {"from", 0, "TIME", "only samples from this time on, such as 1.5s"},                \
    {                                                                                       \
        "to", 0, "TIME", "only samples before this time"                                    \
    }

// A recording, with the symbols found for it and a view of the samples that SELECTION_OPTIONS
// chose.
struct input {
    struct profile profile;
    struct profile_symbols symbols;
    struct view view;
};

// Call input_deinit after a failure too. The view may hold no samples; see view_has_samples.
bool input_init(struct input *input, const struct arguments *arguments, const char *path,
                enum symbol_detail detail, struct error *error);
void input_deinit(struct input *input);

// output_file_init for a command whose operands are recordings, which it refuses to replace.
bool output_beside_input(struct output_file *file, const struct arguments *arguments,
                         const char *path, struct error *error);
