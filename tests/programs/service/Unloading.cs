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
        public static readonly ManualResetEventSlim Entered = new();

        ~Stuck()
        {
            Entered.Set();
            Console.ReadLine();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon() => new Stuck();

    // The finalizer thread waits for the end of the input.
    static void BlockFinalizer(string past)
    {
        for (int i = 0; past == "unloaded" && i < 20; i++, GC.Collect(), GC.WaitForPendingFinalizers())
            LoadAndUnload();
        var kept = new AssemblyLoadContext(null, isCollectible: past != "plain");
        kept.LoadFromAssemblyPath(typeof(Unloading).Assembly.Location);
        for (Abandon(); !Stuck.Entered.Wait(10);)
            GC.Collect();
        Console.WriteLine("{}");
        GC.WaitForPendingFinalizers();
        GC.KeepAlive(kept);
    }

    static void Main(string[] arguments)
    {
        if (arguments is [var past])
        {
            BlockFinalizer(past);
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
