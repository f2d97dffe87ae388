// Native code for .NET programs to call. It is built without frame pointers.
#include <ctime>

#define NOINLINE __attribute__((noipa))

namespace physics
{
template <typename T> struct Solver {
    // Takes the frame-pointer register for other work, as optimized code may.
    NOINLINE static T step(T value)
    {
        for (int i = 0; i < 20000; i++) {
#ifdef __x86_64__
            asm volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
            value = value * 31 + i;
        }
        return value;
    }
};

NOINLINE long simulate(int milliseconds)
{
    volatile long scratch[100] = {};
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 10; i++)
            scratch[i] = Solver<long>::step(scratch[i]);
    return scratch[0];
}
} // namespace physics

extern "C" long run_physics(int milliseconds)
{
    return physics::simulate(milliseconds) + 1;
}

extern "C" long call_back(long (*callback)())
{
    return callback() + 1;
}

extern "C" void *caller_address()
{
    return __builtin_return_address(0);
}
