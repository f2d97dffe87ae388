// Obeys its arguments in order. "obey" takes further orders from standard input until it ends,
// and answers each with "done".
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Puppet
{
    class Node
    {
        public int Value = 1;
    }

    static readonly List<object> kept = [];

    [DllImport("libc")]
    static extern nint memset(nint address, int value, nint size);

    [DllImport("libc")]
    static extern int pthread_sigmask(int how, long[] set, nint old);

    [MethodImpl(NoInlining)]
    static long Busy(double time) => Work.Spin(time) + 1;

    [MethodImpl(NoInlining)]
    static int Read(Node node) => node.Value;

    [MethodImpl(NoInlining)]
    static void CatchNulls(double time) => Work.Repeat(time, () =>
    {
        try
        {
            Read(null);
        }
        catch (NullReferenceException)
        {
            Work.Sink++;
        }
    });

    [MethodImpl(NoInlining)]
    static int Overflow(int depth) => Overflow(depth + 1) + 1;

    [MethodImpl(NoInlining)]
    static void Copy(double time)
    {
        byte[] source = new byte[16 << 20], target = new byte[16 << 20];
        Work.Repeat(time, () => Buffer.BlockCopy(source, 0, target, 0, source.Length));
    }

    [MethodImpl(NoInlining)]
    static void Collect(double time)
    {
        kept.AddRange(Enumerable.Range(0, 100_000).Select(_ => new Node()));
        Work.Repeat(time, GC.Collect);
    }

    // Each method has a long name that does not compress, and runs long enough to be sampled.
    [MethodImpl(NoInlining)]
    static void Invent(int methods)
    {
        var body = Expression.Add(Expression.Constant(1L),
            Expression.Call(typeof(Work), nameof(Work.Spin), null, Expression.Constant(10.0)));
        for (int i = 0; i < methods; i++)
        {
            string name = string.Concat(Enumerable.Range(0, 16).Select(_ => $"{Guid.NewGuid():N}"));
            Expression.Lambda<Func<long>>(body, name, []).Compile()();
        }
    }

    [MethodImpl(NoInlining)]
    static void Compile(double time) => Work.Repeat(time, () =>
    {
        var x = Expression.Parameter(typeof(long));
        var body = Enumerable.Range(1, 50).Aggregate((Expression)x, (sum, n) =>
            Expression.Add(sum, Expression.Divide(x, Expression.Constant((long)n))));
        Work.Sink = Expression.Lambda<Func<long, long>>(body, x).Compile()(7);
    });

    static async Task RunTasks(int count)
    {
        for (int i = 0; i < count; i += 1000)
            await Task.WhenAll(Enumerable.Range(0, 1000).Select(_ => Task.Run(() => { })));
    }

    static void Idle(int threads)
    {
        for (int i = 0; i < threads; i++)
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        Thread.Sleep(1000);
    }

    [MethodImpl(NoInlining)]
    static long Descend(int depth, double time) =>
        (depth > 0 ? Descend(depth - 1, time) : Work.Spin(time)) + 1;

    static void Aside(string order)
    {
        var thread = new Thread(() => Obey(order));
        thread.Start();
        thread.Join();
    }

    // The thread works with all signals blocked, and then stays.
    static void Deaf(double time)
    {
        var done = new SemaphoreSlim(0);
        new Thread(() =>
        {
            pthread_sigmask(0, [-1, .. new long[15]], 0);
            Work.Spin(time);
            done.Release();
            Thread.Sleep(Timeout.Infinite);
        })
        { IsBackground = true, Name = "Deaf" }.Start();
        done.Wait();
    }

    static void Trap(int signal) =>
        kept.Add(PosixSignalRegistration.Create((PosixSignal)signal, context =>
        {
            context.Cancel = true;
            Console.WriteLine($"signal {signal}");
        }));

    static void Obey(string order)
    {
        string[] words = order.Split('=', 2);
        int number = int.TryParse(words[^1], out int parsed) ? parsed : 0;
        switch (words[0])
        {
            case "busy": Busy(number); break;
            case "nulls": CatchNulls(number); break;
            case "copy": Copy(number); break;
            case "collect": Collect(number); break;
            case "compile": Compile(number); break;
            case "invent": Invent(number); break;
            case "power": Work.Repeat(number, () => BigInteger.Pow(12345, 5000)); break;
            case "tasks": RunTasks(number).Wait(); break;
            case "idle": Idle(number); break;
            case "deep": Descend(8000, number); break;
            case "aside": Aside(words[1]); break;
            case "deaf": Deaf(number); break;
            case "trap": Trap(number); break;
            case "say": Console.WriteLine(words[1]); break;
            case "warn": Console.Error.WriteLine(words[1]); break;
            case "show": Console.Write(File.ReadAllText(words[1])); break;
            case "touch": File.WriteAllText(words[1], ""); break;
            case "pid": Console.WriteLine(Environment.ProcessId); break;
            case "cpu": Console.WriteLine(Self.TotalProcessorTime.TotalMilliseconds); break;
            case "cat": Console.OpenStandardInput().CopyTo(Console.OpenStandardOutput()); break;
            case "exit": Environment.Exit(number); break;
            case "throw": throw new InvalidOperationException(words[1]);
            case "fail-fast": Environment.FailFast("on purpose"); break;
            case "segfault": memset(8, 0, 8); break;
            case "overflow": Overflow(0); break;
            case "kill": Self.Kill(); break;
            case "obey":
                while (Console.ReadLine() is string line)
                {
                    Obey(line);
                    Console.WriteLine("done");
                }
                break;
            default: throw new ArgumentException(order);
        }
    }

    static Process Self => Process.GetCurrentProcess();

    static void Main(string[] args)
    {
        foreach (string order in args)
            Obey(order);
    }
}
