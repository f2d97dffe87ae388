// Unloads collectible assemblies as fast as it can, until its input ends. It answers each line of
// that with its longest round so far, in milliseconds.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;
using System.Web;

public static class Unloading
{
    struct Pair { }

    static volatile bool isOver;
    static volatile int longest;

    static void Listen()
    {
        while (Console.ReadLine() != null)
            Console.WriteLine("{\"longest\": " + longest + "}");
        isOver = true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadAndUnload()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var copy = context.LoadFromAssemblyPath(typeof(Unloading).Assembly.Location);
        Activator.CreateInstance(typeof(List<>).MakeGenericType(copy.GetType("Unloading+Pair")));
        context.LoadFromAssemblyPath(typeof(HttpUtility).Assembly.Location)
            .GetType(typeof(HttpUtility).FullName).GetMethod("HtmlDecode", [typeof(string)])
            .Invoke(null, ["text"]);
        context.Unload();

        var method = new DynamicMethod("Fleeting", null, null);
        method.GetILGenerator().Emit(OpCodes.Ret);
        method.CreateDelegate<Action>()();
    }

    class Stuck
    {
        public static readonly ManualResetEventSlim Entered = new(), Released = new();

        ~Stuck()
        {
            Entered.Set();
            Released.Wait();
        }
    }

    class Slow
    {
        ~Slow() => Thread.Sleep(1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon<T>() where T : new() => new T();

    // Until the input ends, the finalizer thread is idle, stuck, or busy with a backlog.
    static void Rest(string past, string finalizer)
    {
        for (int i = 0; past == "unloaded" && i < 20; i++, GC.Collect(), GC.WaitForPendingFinalizers())
            LoadAndUnload();
        var kept = new AssemblyLoadContext(null, isCollectible: past != "plain");
        kept.LoadFromAssemblyPath(typeof(Unloading).Assembly.Location);
        for (int i = 0; finalizer == "busy" && i < 200_000; i++)
            Abandon<Slow>();
        if (finalizer == "stuck")
            Abandon<Stuck>();
        do
            GC.Collect();
        while (finalizer == "stuck" && !Stuck.Entered.Wait(10));
        Console.WriteLine("{}");
        Console.ReadLine();
        Stuck.Released.Set();
        GC.KeepAlive(kept);
    }

    static void Main(string[] arguments)
    {
        if (arguments is [var past, var finalizer])
        {
            Rest(past, finalizer);
            return;
        }
        new Thread(Listen).Start();
        for (Console.WriteLine("{}"); !isOver;)
        {
            long start = Environment.TickCount64;
            for (int i = 0; i < 3; i++)
                LoadAndUnload();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            longest = Math.Max(longest, (int)(Environment.TickCount64 - start));
        }
    }
}
