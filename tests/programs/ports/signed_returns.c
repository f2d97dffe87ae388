// What record/Native.cs calls, to be built with signed return addresses.
#include <time.h>

__attribute__((noipa)) static long simulate(int milliseconds)
{
    volatile long value = 1;
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 200000; i++)
            value = value * 31 + i;
    return value;
}

long run_physics(int milliseconds)
{
    return simulate(milliseconds) + 1;
}

long call_back(long (*callback)(void))
{
    return callback() + 1;
}
