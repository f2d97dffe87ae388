// The kernel's name for another thread's CPU clock: MAKE_THREAD_CPUCLOCK in posix-timers.h.
#pragma once

#include <stdint.h>
#include <time.h>

static inline clockid_t cpu_clock_of(uint32_t thread)
{
    return (clockid_t)(~thread << 3 | 6);
}
