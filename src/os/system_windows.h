// What the Windows files share. None of it is for the agent but the two macros.
#pragma once

#include "os/file.h"
#include <windows.h>

#define HANDLE_OF(file) ((HANDLE)(file))
// Nothing that clrlens has open stops another program from writing, renaming or deleting it.
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

// Takes both of the ways in which Windows says "no handle".
static inline os_file os_file_of(HANDLE handle)
{
    return handle ? (os_file)handle : OS_NO_FILE;
}

static inline void close_handle(const HANDLE *handle)
{
    os_file_close(os_file_of(*handle));
}

#define AUTO_CLOSE CLEANUP(close_handle)

// NULL when this Windows lacks it. The library is one that is loaded already.
static inline void *system_function(const wchar_t *library, const char *name)
{
    return (void *)GetProcAddress(GetModuleHandleW(library), name);
}

// Between UTF-8 and UTF-16. The caller frees each result. These keep the thread's last error.
NEVER_NULL wchar_t *wide_of(const char *text);
NEVER_NULL char *narrow_of(const wchar_t *text);
// The absolute path, with backslashes.
NEVER_NULL char *full_path(const char *path);
// A path in a form that no limit of length applies to.
NEVER_NULL wchar_t *wide_path(const char *path);

// An existing file or folder. INVALID_HANDLE_VALUE on failure.
HANDLE open_existing(const char *path, DWORD access);
// A binary stream that owns `file`. NULL when that is invalid.
FILE *stream_of(HANDLE file);

// Appends ": " and the text of the thread's last error, and gives false.
PRINTF_LIKE(2) bool error_set_system(struct error *error, const char *format, ...);
