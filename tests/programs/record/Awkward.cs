// Stacks and threads that a sample from the kernel cannot show by itself.
// Usage: Awkward handlers|large|brief|generic, or Awkward late LIBRARY
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Awkward
{
    const MethodImplOptions Optimized = NoInlining | AggressiveOptimization;

    [MethodImpl(NoInlining)]
    static void Throw() => throw new FormatException();

    // The runtime has replaced it on the stack by the time that its handlers run.
    [MethodImpl(NoInlining)]
    static void LongLoop()
    {
        for (int i = 1; i <= 1_000_000; i++)
        {
            if (i % 500_000 > 0)
                continue;
            try
            {
                Throw();
            }
            catch (FormatException)
            {
                Work.Spin(50);
            }
            finally
            {
                Work.Spin(50);
            }
        }
    }

    [MethodImpl(Optimized)]
    static unsafe void Large(int depth)
    {
        byte* room = stackalloc byte[20_000];
        room[depth] = 1;
        Work.Sink = (depth > 0 ? Frameless(depth - 1) : Work.Spin(2)) + room[1];
    }

    [MethodImpl(Optimized)]
    static int Frameless(int depth)
    {
        Large(depth);
        return 1;
    }

    [MethodImpl(NoInlining)]
    static int Left() => Frameless(3) + 1;

    [MethodImpl(NoInlining)]
    static int Right() => Frameless(3) + 1;

    struct Triple<A, B, C>;

    // Each level makes the type's name three times as long.
    [MethodImpl(NoInlining)]
    static long Grow<T>(int depth) =>
        (depth > 0 ? Grow<Triple<T, T, T>>(depth - 1) : Work.Spin(100)) + 1;

    // Between the two pauses it fills the kernel's rings to the brim, and then loads a library.
    static unsafe void LoadLate(string path)
    {
        Pause();
        Work.Spin(600);
        for (int i = 0; i < 1000; i++)
            NativeLibrary.Free(NativeLibrary.Load("libanl.so.1"));
        nint function = NativeLibrary.GetExport(NativeLibrary.Load(path), "run_physics");
        Pause();
        ((delegate* unmanaged<int, long>)function)(1000);
    }

    static void Pause()
    {
        Console.WriteLine("paused");
        Console.ReadLine();
    }

    static void Main(string[] args)
    {
        if (args[0] == "handlers")
            LongLoop();
        if (args[0] == "late")
            LoadLate(args[1]);
        if (args[0] == "generic")
            Grow<int>(13);
        for (int i = 0; args[0] == "large" && i < 250; i++)
            Work.Sink = Left() + Right();
        for (int i = 0; args[0] == "brief" && i < 1000; i++)
        {
            var thread = new Thread(() => Work.Spin(0.3));
            thread.Start();
            thread.Join();
        }
        Console.WriteLine(Process.GetCurrentProcess().TotalProcessorTime.TotalMilliseconds);
    }
}
