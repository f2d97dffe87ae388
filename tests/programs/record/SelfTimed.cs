// Runs unlike kinds of work on two threads, and prints the CPU milliseconds of each.
// Usage: SelfTimed MILLISECONDS
using System;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class SelfTimed
{
    const int Rounds = 2;
    static readonly ConcurrentDictionary<string, double> used = new();
    static readonly byte[] source = new byte[4 << 20], target = new byte[4 << 20];
    static readonly FileStream zeros = new("/dev/zero", FileMode.Open, FileAccess.Read);
    static object kept;

    [MethodImpl(NoInlining)]
    static void Compute(double time) => Work.Spin(time);

    [MethodImpl(NoInlining)]
    static void Allocate(double time) => Work.Repeat(time, () =>
    {
        for (int i = 0; i < 2000; i++)
            kept = new int[i % 64];
    });

    [MethodImpl(NoInlining)]
    static void Copy(double time) => Work.Repeat(time, () => source.CopyTo(target, 0));

    [MethodImpl(NoInlining)]
    static void Sort(double time) => Work.Repeat(time,
        () => kept = Enumerable.Range(0, 2000).OrderBy(n => (n * 7919 % 1000).ToString()).ToList());

    [MethodImpl(NoInlining)]
    static void CallKernel(double time) => Work.Repeat(time, () => zeros.ReadExactly(target));

    static void Time(Action<double> part, double time)
    {
        double start = Work.Now();
        part(time / Rounds);
        double spent = Work.Now() - start;
        used.AddOrUpdate(part.Method.Name, spent, (_, before) => before + spent);
    }

    static void Main(string[] args)
    {
        double total = double.Parse(args[0]);
        var other = new Thread(() => Time(Compute, total * 0.35 * Rounds));
        other.Start();
        for (int round = 0; round < Rounds; round++)
        {
            Time(Allocate, total * 0.25);
            Time(Copy, total * 0.20);
            Time(Sort, total * 0.12);
            Time(CallKernel, total * 0.08);
        }
        other.Join();
        foreach (var (name, time) in used)
            Console.WriteLine($"SelfTimed.{name}(double) {time}");
    }
}
