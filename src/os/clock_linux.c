#include "os/clock.h"

#include <time.h>

static uint64_t ask(int (*query)(clockid_t, struct timespec *), clockid_t clock)
{
    struct timespec time = {0};
    query(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

uint64_t clock_now(void)
{
    return ask(clock_gettime, CLOCK_MONOTONIC);
}

uint64_t clock_unix_time(void)
{
    return ask(clock_gettime, CLOCK_REALTIME);
}

uint64_t clock_thread_cpu(void)
{
    return ask(clock_gettime, CLOCK_THREAD_CPUTIME_ID);
}

uint64_t clock_tick(void)
{
    return ask(clock_getres, CLOCK_MONOTONIC_COARSE);
}
