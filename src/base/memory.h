// Allocation that cannot fail: running out of memory ends clrlens. The agent must never end its
// host, so it uses nothing in this header, nor the tables, arenas and buffers built on it.
#pragma once

#include "base/error.h"
#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

// Runs `function(&variable)` when the variable leaves scope.
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointee)

static inline void free_pointee(void *pointer)
{
    free(*(void **)pointer);
}

// `handler` reports the failure and does not return. Without one, the process aborts.
void memory_on_exhaustion(void (*handler)(void));

// The caller frees each result.
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
