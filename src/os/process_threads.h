// The threads of another process. Arrays are stb_ds arrays, and the caller frees each result.
#pragma once

#include "base/memory.h"
#include <stdbool.h>
#include <stdint.h>

uint32_t *process_thread_ids(uint32_t pid);

// Empty when it cannot be told.
NEVER_NULL char *process_thread_name(uint32_t pid, uint32_t thread);

// A process in a container knows its threads by other IDs than we do. This gives the thread's own,
// or 0 when it has ended, or has no other.
uint32_t process_thread_inner_id(uint32_t pid, uint32_t thread);

// The entries of a folder whose names are numbers, for the files of one system to share.
uint32_t *process_ids_in(const char *folder);
