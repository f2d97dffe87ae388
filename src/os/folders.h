// Well-known folders, and looking for files in folders. The caller frees each result.
#pragma once

#include "base/memory.h"
#include <stdint.h>

// Where `program` may keep the user's cached files. NULL when the user has no home.
char *folder_for_cache(const char *program);

// NULL when the working folder is gone.
char *folder_working(void);

// The path of what `relative` names below `folder`, in whatever letter case it has there. NULL
// when there is no such thing.
char *folder_find_any_case(const char *folder, const char *relative);

// When the file was last written, in nanoseconds since 1970; 0 when it cannot be told.
uint64_t file_modified_time(const char *path);

// Whether the path is absolute on this system, and opening it would not call on another machine.
bool path_is_local(const char *path);
