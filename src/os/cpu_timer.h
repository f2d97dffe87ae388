// Interrupting this process's threads as they use CPU time. For the agent.
#pragma once

#include "os/registers.h"
#include <stdbool.h>

enum {
    THREAD_NAME_SIZE = 16,
    NO_CPU_TIMER = -1
};

struct interruption {
    struct registers registers;
    uint64_t stack_end; // the thread's frames lie below this, but not all that is need be readable
    uint64_t cpu_time;
    uint32_t thread;
    char thread_name[THREAD_NAME_SIZE];
};

// `handler` runs in a signal handler. Call this before the rest.
bool cpu_timers_init(void (*handler)(const struct interruption *));
// Call when all timers have stopped. The handler may still run, for an interruption under way.
void cpu_timers_deinit(void);

bool cpu_timer_start(uint32_t thread, uint64_t period, int *timer);
void cpu_timer_stop(int timer);

// The CPU time of all threads, living or ended, but for any that stands in for the timers.
uint64_t cpu_timers_process_time(void);
