// Time in nanoseconds. Safe in the agent and in signal handlers.
#pragma once

#include <stdint.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

// The same in every process on the machine, and in the kernel's samples.
uint64_t clock_now(void);
uint64_t clock_unix_time(void);
// The CPU time that the calling thread has used.
uint64_t clock_thread_cpu(void);
// The interval at which the scheduler looks at CPU timers.
uint64_t clock_tick(void);
