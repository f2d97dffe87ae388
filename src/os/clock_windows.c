#include "os/clock.h"

#include "os/ticks.h"
#include "os/time_windows.h"

#define CALIBRATION (MILLISECOND / 4)
#define COARSE_TICK (10 * MILLISECOND)

uint64_t clock_now(void)
{
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(count.QuadPart / rate.QuadPart) * SECOND +
           (uint64_t)(count.QuadPart % rate.QuadPart) * SECOND / (uint64_t)rate.QuadPart;
}

uint64_t clock_unix_time(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return unix_time_of(now);
}

// Reads both clocks at once: the closest of some tries, since any one may be interrupted.
static void read_both(uint64_t *time, uint64_t *ticks)
{
    uint64_t closest = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before = ticks_now(), now = clock_now(), gap = ticks_now() - before;
        if (gap < closest) {
            closest = gap;
            *time = now;
            *ticks = before + gap / 2;
        }
    }
}

// Windows counts each thread's time exactly, but in the processor's ticks. Wine does not.
static double nanoseconds_per_cycle(void)
{
    static _Atomic double rate = -1;
    ULONG64 cycles = 0;
    if (rate < 0 && (!QueryThreadCycleTime(GetCurrentThread(), &cycles) || !cycles))
        rate = 0;
    if (rate < 0) {
        uint64_t start = 0, start_ticks = 0, end = 0, end_ticks = 0;
        read_both(&start, &start_ticks);
        while (end < start + CALIBRATION)
            read_both(&end, &end_ticks);
        rate = (double)(end - start) / (double)(end_ticks - start_ticks);
    }
    return rate;
}

// Threads and processes have calls of the same shape, which must be read in the same unit.
static uint64_t cpu_time_of(HANDLE subject, __typeof__(QueryThreadCycleTime) *query_cycles,
                            __typeof__(GetThreadTimes) *query_times)
{
    ULONG64 cycles;
    FILETIME created, ended, kernel, user;
    if (nanoseconds_per_cycle() > 0)
        return query_cycles(subject, &cycles) ? (uint64_t)((double)cycles * nanoseconds_per_cycle())
                                              : 0;
    return query_times(subject, &created, &ended, &kernel, &user)
               ? duration_of(kernel) + duration_of(user)
               : 0;
}

uint64_t thread_cpu_time(HANDLE thread)
{
    return cpu_time_of(thread, QueryThreadCycleTime, GetThreadTimes);
}

uint64_t process_cpu_time(void)
{
    return cpu_time_of(GetCurrentProcess(), QueryProcessCycleTime, GetProcessTimes);
}

uint64_t clock_thread_cpu(void)
{
    return thread_cpu_time(GetCurrentThread());
}

uint64_t clock_tick(void)
{
    return nanoseconds_per_cycle() > 0 ? 0 : COARSE_TICK;
}
