// What the agent needs from the system as a guest in another program. Nothing here ends the
// process or faults, whatever it is given.
#pragma once

#include "os/file.h"
#include <errno.h>

// Put first in each entry from the runtime, whose caller may be about to read errno.
#define KEEP_ERRNO int kept_errno CLEANUP(restore_errno) = errno

static inline void restore_errno(const int *kept)
{
    errno = *kept;
}

// Safe in a signal handler.
uint32_t guest_thread_id(void);
// The same without a system call each time, and not for a signal handler.
uint32_t guest_remembered_thread_id(void);

// Starts a detached thread that takes none of the program's signals.
bool guest_start_thread(void *(*run)(void *));

// Runs a function on a new thread, on which the runtime may run managed code, and waits for it.
bool guest_run_on_new_thread(void *(*run)(void *));
void guest_sleep(unsigned milliseconds);

// Opens a file for reading, by the runtime's NUL-terminated UTF-16 path. OS_NO_FILE on failure.
os_file guest_open_file(const uint16_t *path);

// Opens the program's own file, which holds the assemblies of a single-file app.
os_file guest_open_program(void);

// Whether the process could open this many more files. It opens none.
bool guest_has_spare_files(unsigned count);

// How often a native library has been loaded and unloaded.
struct library_changes {
    uint64_t loads, unloads;
};

struct library_changes guest_library_changes(void);

// `offset` is the mapping's place in the file.
typedef void mapping_visitor(void *context, const char *path, uint64_t start, uint64_t size,
                             uint64_t offset);

// Visits each executable mapping of a file.
void guest_each_mapping(mapping_visitor *visit, void *context);
// Visits each native library as one range, in the order of loading.
void guest_each_library(mapping_visitor *visit, void *context);
// Visits each mapping that has no file and is read-only, with "" as its path.
void guest_each_unnamed_code(mapping_visitor *visit, void *context);

// Much cheaper than visiting the threads.
uint64_t guest_thread_count(void);
void guest_each_thread(void (*visit)(uint32_t thread));
