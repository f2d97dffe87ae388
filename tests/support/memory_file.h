// A fuzzer's input, for code that wants a path.
#pragma once

#include "base/memory.h"
#include "base/span.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Each call replaces the contents of the same file.
static inline const char *as_file(struct span bytes)
{
    static int file;
    static char path[32];
    if (!file) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data, bytes.size, 0) != (ssize_t)bytes.size)
        abort();
    return path;
}
