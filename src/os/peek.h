// Reading memory that may not be there. Safe in the agent and in signal handlers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Copies from the process that `thread` belongs to, up to the first unreadable page, and returns
// how many bytes that was.
size_t peek_memory(uint32_t thread, uint64_t address, size_t size, void *out);
