// Scenes for cover and trace, picked by the first argument.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

static class Scenes
{
    static int sink;
    static volatile bool stop;

    static int Tiny(int x) => x + 1; // tiny

    static void Loop(int count)
    {
        for (int i = 0; i < count; i++)
        {
            if (i % 4 == 0) // quarter test
                sink = Tiny(i); // quarter
        }
    }

    static void Threads()
    {
        Parallel.For(0, 8, _ => Loop(1_000_000));
        for (int i = 0; i < 300; i++)
        {
            var thread = new Thread(() => Loop(40)) { Name = "brief" };
            thread.Start();
            thread.Join();
        }
    }

    // The last branch is first taken long after the method has been optimized.
    static void Seldom(int i)
    {
        if (i == 7)
            sink++; // early
        else if (i == -1)
            sink--; // never
        else if (i == -2)
            sink *= 2; // late
    }

    static void Tiers()
    {
        for (int round = 0; round < 30; round++)
        {
            for (int i = 0; i < 20_000; i++)
                Seldom(i);
            Thread.Sleep(5);
        }
        Seldom(-2);
    }

    static int Grade(int x)
    {
        if (x == 3)
            return -1;
        if (x == 0)
            return 0;
        return x > 100 ? 2 : 1;
    }

    static void Grades()
    {
        for (int i = 0; i < 5_000_000; i++)
            sink += Grade(i & 255);
    }

    static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    static void Descend(int depth)
    {
        if (depth == 0)
            throw new IOException();
        try
        {
            Descend(depth - 1);
        }
        finally
        {
            Tiny(depth);
        }
    }

    static void Afterwards() { }

    static void Catcher()
    {
        try
        {
            Descend(3);
        }
        catch (IOException)
        {
            Afterwards();
        }
    }

    static void Sleeper() => Thread.Sleep(200);

    static async Task<int> Awaiting()
    {
        await Task.Yield();
        await Task.Yield();
        return Tiny(1);
    }

    static void Calls()
    {
        Console.WriteLine(Fibonacci(20));
        for (int i = 0; i < 50; i++)
            Catcher();
        Sleeper();
        Awaiting().Wait();
    }

    static ref int Larger(ref int a, ref int b) => ref a > b ? ref a : ref b;

    static ref readonly long Pick(in long a) => ref a;

    static Span<T> Tail<T>(Span<T> items) => items.Length > 1 ? items[1..] : items;

    static KeyValuePair<T, List<U>> Pair<T, U>(T key, U value) where U : struct => new(key, [value]);

    static unsafe delegate*<int, int> Pointer() => &Tiny;

    static int Stack(int size)
    {
        Span<int> items = stackalloc int[size];
        int sum = 0;
        foreach (int item in items)
            sum += item + 1;
        return sum;
    }

    [MethodImpl(MethodImplOptions.Synchronized)]
    static double Locked(double x) => x / 2;

    static unsafe void Shapes()
    {
        int a = 1, b = 2;
        for (int i = 0; i < 100_000; i++)
            Larger(ref a, ref b) += Stack(3) + Tail<int>([i, 1])[0] + Pointer()(1) + (int)Pick(i) % 2;
        Console.WriteLine($"{a} {b} {Pair("key", 1.5).Value[0]} {Pair(1, 'c').Key} {Locked(3)}");
    }

    static bool Stopped() => stop;

    // The collector must be able to stop a thread whose loop calls nothing but probes.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void Spin()
    {
        while (!Stopped()) { }
    }

    static void Collect()
    {
        var spinner = new Thread(Spin);
        spinner.Start();
        for (int i = 0; i < 10; i++)
        {
            Thread.Sleep(5);
            GC.Collect();
        }
        stop = true;
        spinner.Join();
    }

    static void Killed()
    {
        sink++; // before the kill
        Process.GetCurrentProcess().Kill();
        Thread.Sleep(Timeout.Infinite);
        sink++; // after the kill
    }

    static void Run(params string[] arguments)
    {
        var child = Process.Start(Environment.ProcessPath, [typeof(Scenes).Assembly.Location, .. arguments]);
        child.WaitForExit();
        Console.WriteLine($"child {child.ExitCode}");
    }

    // Like a build server: it stays until it is needed, then runs its code and starts a process.
    static void Server(string library)
    {
        File.WriteAllText("ready", "");
        while (!File.Exists("go"))
            Thread.Sleep(10);
        Threads();
        Plugin(library, fromBytes: false);
        Run("loop", "10");
        File.WriteAllText("done", "");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Plugin(string path, bool fromBytes)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var assembly = fromBytes ? context.LoadFromStream(new MemoryStream(File.ReadAllBytes(path)))
                                 : context.LoadFromAssemblyPath(path);
        Console.WriteLine(assembly.GetType("Shop.Cart").GetMethod("Discount").Invoke(null, [200]));
        context.Unload();
    }

    static void Plugins(string path, bool fromBytes)
    {
        for (int i = 0; i < 5; i++)
        {
            Plugin(path, fromBytes);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    static int Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "loop": Loop(int.Parse(arguments[1])); break;
            case "threads": Threads(); break;
            case "tiers": Tiers(); break;
            case "grades": Grades(); break;
            case "calls": Calls(); break;
            case "shapes": Shapes(); break;
            case "collect": Collect(); break;
            case "killed": Killed(); break;
            case "children": Run("loop", "40"); Run("killed"); Run("loop", "80"); break;
            case "server": Server(arguments[1]); break;
            case "plugins": Plugins(arguments[1], arguments[2] == "bytes"); break;
            case "exit": Console.Write(Console.In.ReadToEnd()); return int.Parse(arguments[1]);
        }
        return 0;
    }
}
