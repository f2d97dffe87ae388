// The file that a command records into, from choosing its name to the closing summary.
#pragma once

#include "cli/command.h"
#include "profile/recording.h"

struct recording_file {
    char *path;
    struct recording_writer *writer;
    bool is_new;
    bool failed;
};

// Takes --output, or makes up a new name from `program`. It finds out whether the file can be
// written, but leaves an earlier one as it is until the first save.
bool recording_file_init(struct recording_file *file, const struct arguments *arguments,
                         const char *program, struct error *error);
// Makes up a new name in `folder`, which is the working one when NULL.
bool recording_file_init_in(struct recording_file *file, const char *folder, const char *program,
                            struct error *error);
// Removes a new file to which nothing was saved.
void recording_file_deinit(struct recording_file *file);

// The first failure is reported, and sets `failed`.
void recording_file_save(struct recording_file *file, struct profile *profile);

// Reads the file back, and writes its summary and the next command to standard error.
void recording_file_summarize(struct recording_file *file);
