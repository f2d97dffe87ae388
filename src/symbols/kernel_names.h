// The names of the running kernel's functions.
#pragma once

#include "os/file.h"

struct kernel_names {
    bool loaded;
    struct mapped_file cache;
    struct buffer fresh_entries, fresh_text; // when the cache did not serve
    struct span entries, text;
};

void kernel_names_deinit(struct kernel_names *names);

// NULL when there is no such function, or the kernel hides its addresses from this user.
const char *kernel_names_find(struct kernel_names *names, uint64_t address);
