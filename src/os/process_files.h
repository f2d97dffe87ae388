// Files as another process sees them.
#pragma once

#include "os/file.h"

// After a path, this asks for the file that was there, if the process still holds it.
#define DELETED_SUFFIX " (deleted)"

// Opens a file by a path that means something to that process, which may be in a container or have
// ended. Appends to `version` some text that differs for any other file, or other contents.
// OS_NO_FILE on failure.
os_file process_file_open(uint32_t pid, const char *path, struct buffer *version);

// The path of the program that the process runs; NULL when that cannot be told. The caller frees
// it.
char *process_program_path(uint32_t pid);
