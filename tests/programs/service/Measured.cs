// Runs the scenes that standard input names, and prints what each measured of itself, as JSON.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Order
{
    public long Id, Customer, Total;
}

static class Measured
{
    class Refused : Exception { }


    [DllImport("libc", SetLastError = true)]
    static extern int poll(IntPtr descriptors, ulong count, int milliseconds);

    static readonly Dictionary<string, double> Truth = new();
    static readonly object Ledger = new(), Cache = new();
    static readonly Func<long> Compiled = Expression.Lambda<Func<long>>(
        Expression.Add(Expression.Call(typeof(Work), "Spin", null, Expression.Constant(20.0)),
            Expression.Constant(1L)), "Formula", null).Compile();
    static object sink;

    static void Count(string name, double amount)
    {
        lock (Truth)
            Truth[name] = Truth.GetValueOrDefault(name) + amount;
    }

    static void Time(string name, Action action)
    {
        long start = Stopwatch.GetTimestamp();
        action();
        Count(name, Stopwatch.GetElapsedTime(start).TotalNanoseconds);
    }

    [MethodImpl(NoInlining)]
    static void Hot()
    {
        for (int i = 0; i < 2000; i++) Work.Sink = Work.Sink * 31 + i; // hot line
    }

    [MethodImpl(NoInlining)]
    static void LongLoop()
    {
        for (int i = 0; i < 20_000_000; i++) Work.Sink = Work.Sink * 31 + i; // long line
    }

    static void Compute()
    {
        Work.Repeat(100, Hot);
        Work.Repeat(60, LongLoop);
        Work.Repeat(60, () => Compiled());
        var thread = new Thread(() => Work.Sink += Work.Spin(60)) { Name = "Latecomer" };
        thread.Start();
        thread.Join();
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static void Sleeps() => Thread.Sleep(400);

    [MethodImpl(NoInlining)]
    static void Polls() => Count("failed calls", poll(IntPtr.Zero, 0, 600) == 0 ? 0 : 1);

    [MethodImpl(NoInlining | NoOptimization)]
    static void AwaitsTask() => Task.Delay(300).Wait();

    [MethodImpl(NoInlining | NoOptimization)]
    static void Spins() => Work.Spin(200);

    static void Wait()
    {
        for (int round = 0; round < 2; round++)
            foreach (Action phase in new[] { Sleeps, Polls, Spins, AwaitsTask })
                Time(phase.Method.Name, phase);
    }

    [MethodImpl(NoInlining)]
    static void Orders()
    {
        for (int i = 0; i < 100; i++)
            sink = new Order();
    }

    [MethodImpl(NoInlining)]
    static void Buffers() => sink = new byte[3000];

    [MethodImpl(NoInlining)]
    static void Pages() => sink = new char[30_000];

    [MethodImpl(NoInlining)]
    static void Tables() => sink = new long[100_000];

    static void Allocate()
    {
        var random = new Random(1);
        var sites = new Action[] { Orders, Buffers, Pages, Tables };
        var bytes = new long[sites.Length];
        for (int i = 0; i < 300_000; i++)
        {
            int site = random.Next(2000) switch { < 1200 => 0, < 1960 => 1, < 1999 => 2, _ => 3 };
            long before = GC.GetAllocatedBytesForCurrentThread();
            sites[site]();
            bytes[site] += GC.GetAllocatedBytesForCurrentThread() - before;
        }
        for (int site = 0; site < sites.Length; site++)
            Count(sites[site].Method.Name, bytes[site]);
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static void TakesLedger() { lock (Ledger) { } }

    [MethodImpl(NoInlining | NoOptimization)]
    static void TakesCache() { lock (Cache) { } }

    static void Contend(object gate, int milliseconds, Action take)
    {
        var waiter = new Thread(() => Time(take.Method.Name, take));
        lock (gate)
        {
            waiter.Start();
            Thread.Sleep(milliseconds);
        }
        waiter.Join();
    }

    static void Lock()
    {
        for (int i = 0; i < 8; i++)
        {
            Contend(Ledger, 90, TakesLedger);
            Contend(Cache, 40, TakesCache);
        }
    }

    [MethodImpl(NoInlining)]
    static void Refuses() => throw new Refused();

    [MethodImpl(NoInlining)]
    static void Dereferences() => Work.Sink = ((Order)(sink = null)).Id;

    static void Throw(int count)
    {
        for (int i = 0; i < count; i++)
        {
            try
            {
                if (i % 4 == 0)
                    Dereferences();
                Refuses();
            }
            catch (Exception thrown)
            {
                Count(thrown.GetType().Name, 1);
            }
        }
    }

    static void Collect()
    {
        // The runtime collects a small heap in the foreground.
        var kept = Enumerable.Range(0, 500_000).Select(_ => new Order()).ToArray();
        for (int i = 0; i < 300; i++)
            sink = new byte[100_000];
        GC.Collect(1);
        GC.Collect(2);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        GC.Collect(2);
        GC.KeepAlive(kept);
        Count("background", GC.GetGCMemoryInfo(GCKind.Background).Index);
    }

    static void Starve()
    {
        int count = ThreadPool.ThreadCount + Environment.ProcessorCount + 2;
        var all = new Barrier(count);
        Task.WaitAll(Enumerable.Range(0, count).Select(_ => Task.Run(all.SignalAndWait)).ToArray());
    }

    static void Idle(int count)
    {
        for (int i = 0; i < count; i++)
            new Thread(() => Thread.Sleep(-1), 256 << 10) { IsBackground = true, Name = "Idler" }.Start();
    }

    static void Generate(int count)
    {
        for (int i = 0; i < count; i++)
        {
            var method = new DynamicMethod(string.Concat(Enumerable.Range(0, 12).Select(_ => Guid.NewGuid())), null, null);
            method.GetILGenerator().Emit(OpCodes.Ret);
            method.CreateDelegate<Action>()();
        }
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    static void Identify() => Count("pid", Environment.ProcessId);

    static void Listened() => Count("listened", EventSource.GetSources().Count(
        source => source.Name == "Microsoft-Windows-DotNETRuntime" && source.IsEnabled()));

    static void Main()
    {
        Console.WriteLine("{}");
        while (Console.ReadLine()?.Split(' ') is [string scene, .. var numbers])
        {
            Truth.Clear();
            typeof(Measured).GetMethod(scene, BindingFlags.Static | BindingFlags.NonPublic)
                .Invoke(null, numbers.Select(number => (object)int.Parse(number)).ToArray());
            Console.WriteLine($"{{{string.Join(",", Truth.Select(pair => $"\"{pair.Key}\":{pair.Value:F0}"))}}}");
        }
    }
}
