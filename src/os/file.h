// Reading and writing whole files. Paths are UTF-8.
#pragma once

#include "base/buffer.h"
#include <stdio.h>

// A descriptor or handle of an open file.
typedef intptr_t os_file;
#define OS_NO_FILE ((os_file)-1)

struct mapped_file {
    struct span bytes; // if the file shrinks meanwhile, the lost part reads as zeros
};

// Maps a regular file for reading. Anything else, a pipe included, is an error and never a wait.
bool mapped_file_init(struct mapped_file *file, const char *path, struct error *error);
// The caller still owns `open_file`.
bool mapped_file_init_open(struct mapped_file *file, os_file open_file, struct error *error);
void mapped_file_deinit(struct mapped_file *file);

void os_file_close(os_file file);

// Appends a file that cannot be mapped, such as one that the kernel makes up as it is read.
bool file_read(const char *path, struct buffer *contents, struct error *error);

bool file_exists(const char *path);
// STEM and SUFFIX, with "-2", "-3" and so on between them where that file exists. The caller frees
// it.
char *file_unused_path(const char *stem, const char *suffix);
bool file_is_writable(const char *path, struct error *error);
// Replaces any file at `to`, in one step.
bool file_rename(const char *from, const char *to, struct error *error);
void file_delete(const char *path);
bool folder_exists(const char *path);
// Makes the folder and any missing ones above it.
bool folder_create(const char *path, struct error *error);

// A file that appears whole or not at all: until the commit, an earlier file stays as it was.
// "-" is standard output, and a device or pipe is written directly.
struct output_file {
    FILE *stream;
    char *path;
    char *temporary_path;
    char *_Atomic *listed; // where output_files_abandon finds that
};

bool output_file_init(struct output_file *file, const char *path, struct error *error);
// The part of that which differs between systems: `file` is zeroed, and `path` is not "-".
bool output_file_open(struct output_file *file, const char *path, struct error *error);
// Reports any failed write to the stream since the start.
bool output_file_commit(struct output_file *file, struct error *error);
// Discards what was not committed.
void output_file_deinit(struct output_file *file);

// Deletes every temporary file, for a process that is about to die. A signal handler may call it.
void output_files_abandon(void);

// All three steps for contents that are already in memory.
bool file_write(const char *path, struct span contents, struct error *error);
