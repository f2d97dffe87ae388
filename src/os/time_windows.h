// Windows counts time in steps of 100 ns, and dates from 1601.
#pragma once

#include <stdint.h>
#include <windows.h>

static inline uint64_t duration_of(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

static inline uint64_t unix_time_of(FILETIME time)
{
    return duration_of(time) - UINT64_C(11644473600) * 1000000000; // both wrap, by the same amount
}

// The CPU time that a thread has used, in steps of clock_tick. 0 when it cannot be told.
uint64_t thread_cpu_time(HANDLE thread);
// The same, summed over all threads that this process has had.
uint64_t process_cpu_time(void);
