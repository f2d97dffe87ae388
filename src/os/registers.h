// The registers that unwinding starts from.
#pragma once

#include <stdint.h>

struct registers {
    uint64_t pc, sp, fp;
    uint64_t link; // the return address, on processors that keep it in a register
};

// From the context that a signal handler is given. Safe in that handler.
struct registers registers_of_signal(const void *context);

// The perf_event mask that asks for these registers, and the same registers from its answer.
uint64_t registers_perf_mask(void);
struct registers registers_of_perf(const uint64_t *values);

// Such as "linux-x64".
const char *platform_name(void);
