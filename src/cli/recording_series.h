// Where `record` saves: one file, or with --every a new one for each interval, within a size cap.
#pragma once

#include "cli/recording_file.h"

struct recording_series {
    struct recording_file file; // the one being written
    uint64_t interval;          // 0 when there is only one
    uint64_t cap;               // in bytes
    const char *folder;
    char *program;
    struct finished_file *finished; // stb_ds array, oldest first, of those that are kept
    uint64_t finished_size;
    size_t removed_count;
};

// Takes --output and --keep.
bool recording_series_init(struct recording_series *series, const struct arguments *arguments,
                           uint64_t interval, const char *program, struct error *error);
void recording_series_deinit(struct recording_series *series);

// Also removes the oldest of the files that this series has made, to stay within the cap.
void recording_series_save(struct recording_series *series, struct profile *profile);
// Whether the file should end early, to leave room for others.
bool recording_series_file_is_full(const struct recording_series *series);
// Starts the next file. A failure is reported, and sets its `failed`.
void recording_series_advance(struct recording_series *series);

void recording_series_summarize(struct recording_series *series);
