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

    /// <summary>Burns CPU in this one frame.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spin(double milliseconds)
    {
        long value = 1;
        for (double end = Now() + milliseconds; Now() < end;)
            for (int i = 0; i < 50_000; i++)
                value = value * 31 + i;
        return Sink = value;
    }

    /// <summary>Calls an action until it has used this much CPU, and returns what it used.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Repeat(double milliseconds, Action action)
    {
        double start = Now();
        while (Now() < start + milliseconds)
            action();
        return Now() - start;
    }
}
