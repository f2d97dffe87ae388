// Waiting for any of several things. Safe in the agent.
#pragma once

#include "os/file.h"

struct wait_item {
    os_file handle; // OS_NO_FILE is never ready
    bool ready;
};

// Sets each item's `ready`. False after `timeout_ms`; a negative one means no limit.
bool wait_for_any(struct wait_item *items, size_t count, int timeout_ms);
