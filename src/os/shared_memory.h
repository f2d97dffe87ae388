// Memory that two processes share by passing a file over a channel. Safe in the agent.
#pragma once

#include "os/file.h"

struct shared_memory {
    uint8_t *data;
    size_t size;
};

// A file of `size` zero bytes with no name, which can never shrink. The caller closes it.
// Each gives OS_NO_FILE on failure.
os_file memory_file_create(size_t size);
// The same, for a large file of which little is used. Commit each part before touching it.
os_file memory_file_reserve(size_t size);
// A file holding a copy of `contents`. Unreadable contents fail, and do not fault.
os_file memory_file_of(struct span contents);

// Maps all of a memory file for reading and writing. The caller still owns `file`.
bool shared_memory_init(struct shared_memory *memory, os_file file);
void shared_memory_deinit(struct shared_memory *memory);
// False when the system has no memory for it.
bool shared_memory_commit(void *start, size_t size);
