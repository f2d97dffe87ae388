// Reading and writing .clens files. docs/recording-format.md describes the bytes.
#pragma once

#include "profile/profile.h"

struct recording_writer;

// Creates the file. With `overwrite` false, an existing file is an error. NULL on failure.
struct recording_writer *recording_writer_open(const char *path, bool overwrite,
                                               struct error *error);

// Appends one chunk with all that is new or changed since the last call, and hands it to the
// system, so that it survives this process. It then empties the profile's samples, method loads
// and markers. After a failure the file keeps its earlier chunks, and every later call fails too.
// Of the rows already written, only the info, modules, processes and threads may change.
bool recording_writer_flush(struct recording_writer *writer, struct profile *profile,
                            struct error *error);

// The bytes written so far.
uint64_t recording_writer_size(const struct recording_writer *writer);

// Frees the writer. The recording counts as whole if its last chunk had `info.complete` set.
bool recording_writer_close(struct recording_writer *writer, struct error *error);

// Whether `bytes` start as a recording does.
bool recording_detect(struct span bytes);

// Fills a profile fresh from profile_init. A file that was cut gives all its whole chunks. A
// damaged one gives the chunks before the damage and sets `damage`; with none it is an error.
bool recording_read(struct span bytes, struct profile *profile, struct error *error);
