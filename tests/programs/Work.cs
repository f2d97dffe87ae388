// Work measured in the thread's own CPU time, so that a busy machine gives the same profile.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static class Work
{
    const int ThreadCpuClock = 3;

    [DllImport("libc"), SuppressGCTransition]
    static extern unsafe int clock_gettime(int clock, long* time);

    public static long Sink;

    /// <summary>The milliseconds of CPU that this thread has used.</summary>
    public static unsafe double Now()
    {
        long* time = stackalloc long[2];
        clock_gettime(ThreadCpuClock, time);
        return time[0] * 1e3 + time[1] / 1e6;
    }

    // Reading the clock lets the kernel preempt a thread between ticks, so on a busy machine no CPU
    // timer would find one that keeps doing it. Each round of steps aims at a third of what is left.
    struct Pace(double milliseconds, int fewest)
    {
        double last = Now(), left = milliseconds, steps;

        public int Next()
        {
            double spent = Now() - last;
            last += spent;
            left -= spent;
            steps *= left < 9 * spent ? left / (3 * spent) : 3;
            steps = steps < fewest ? fewest : steps > 1e8 ? 1e8 : steps;
            return left > 0 ? (int)steps : 0;
        }
    }

    /// <summary>Burns CPU in this one frame.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spin(double milliseconds)
    {
        long value = 1;
        for (var pace = new Pace(milliseconds, 50_000); pace.Next() is > 0 and int steps;)
            for (int i = 0; i < steps; i++)
                value = value * 31 + i;
        return Sink = value;
    }

    /// <summary>Calls an action until it has used this much CPU, and returns what it used.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Repeat(double milliseconds, Action action)
    {
        double start = Now();
        for (var pace = new Pace(milliseconds, 1); pace.Next() is > 0 and int calls;)
            for (int i = 0; i < calls; i++)
                action();
        return Now() - start;
    }
}
