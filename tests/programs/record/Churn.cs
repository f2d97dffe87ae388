// Things that come and go. Prints the milliseconds of CPU that the process has used.
// Usage: Churn between-ticks | crowd | native LIBRARY | swap LIBRARY LIBRARY | scripts PLUGIN
//            | stand-in LIBRARY LIBRARY... | replace LIBRARY LIBRARY MILLISECONDS
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

static unsafe class Churn
{
    const int Monotonic = 1, MonotonicCoarse = 6;

    [DllImport("libc")]
    static extern int clock_gettime(int clock, long* time);

    [DllImport("libc")]
    static extern int clock_nanosleep(int clock, int flags, long* time, long* rest);

    [DllImport("libc")]
    static extern int pthread_create(nint* thread, nint attributes, nint routine, nint argument);

    [DllImport("libc")]
    static extern int pthread_join(nint thread, nint result);

    static long LastTick()
    {
        long* time = stackalloc long[2];
        clock_gettime(MonotonicCoarse, time);
        return time[1];
    }

    // A busy machine does this by itself, since a tick is when a waiting thread gets its turn.
    static void WaitForTick()
    {
        long* pause = stackalloc long[] { 0, 300_000 };
        for (long tick = LastTick(); tick == LastTick();)
            clock_nanosleep(Monotonic, 0, pause, null);
    }

    static Thread Start(Action work)
    {
        var thread = new Thread(() => work()) { IsBackground = true };
        thread.Start();
        return thread;
    }

    static void RunNative(nint routine, int milliseconds)
    {
        nint thread;
        pthread_create(&thread, 0, routine, milliseconds);
        pthread_join(thread, 0);
    }

    static double AgentMilliseconds()
    {
        // The agent's thread is among the first, so this meets none that may have ended.
        string task = Directory.EnumerateDirectories("/proc/self/task")
            .First(folder => File.ReadAllText($"{folder}/comm") == "clrlens agent\n");
        return long.Parse(File.ReadAllText($"{task}/schedstat").Split(' ')[0]) / 1e6;
    }

    // Prints the share of a processor that the agent's thread takes meanwhile.
    static void ChurnInCrowd()
    {
        for (int i = 0; i < 2000; i++)
            Start(() => Thread.Sleep(Timeout.Infinite));
        double before = AgentMilliseconds();
        var clock = Stopwatch.StartNew();
        for (; clock.ElapsedMilliseconds < 3000; Thread.Sleep(10))
            Start(() => Thread.Sleep(Random.Shared.Next(100)));
        Console.WriteLine((AgentMilliseconds() - before) / clock.ElapsedMilliseconds);
    }

    static nint UseAndUnload(string path, int milliseconds)
    {
        nint library = NativeLibrary.Load(path);
        nint function = NativeLibrary.GetExport(library, "run_physics");
        ((delegate* unmanaged<int, long>)function)(milliseconds);
        NativeLibrary.Free(library);
        return function;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint UseFirst(string path, int milliseconds) => UseAndUnload(path, milliseconds) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint UseSecond(string path, int milliseconds) => UseAndUnload(path, milliseconds) + 1;

    // First slowly, then faster than anyone looks. Prints how often both had the same address.
    static void Swap(string first, string second) =>
        Console.WriteLine(Enumerable.Range(0, 30).Select(round => round < 3 ? 150 : 5)
            .Count(time => UseFirst(first, time) == UseSecond(second, time)));

    // Each library steps aside once, for less time than lies between two looks. Prints how often
    // the stand-in got its address and it got that back.
    static void StandIn(string standIn, string[] paths) => Console.WriteLine(paths.Count(path =>
    {
        nint library = NativeLibrary.Load(path);
        nint function = NativeLibrary.GetExport(library, "run_physics");
        UseFirst(path, 40);
        NativeLibrary.Free(library);
        nint place = UseSecond(standIn, 9) - 1;
        library = NativeLibrary.Load(path);
        return place == function & UseFirst(path, 40) - 1 == function;
    }));

    // After a line of input, it runs the first library for `filling` and then puts the second in its
    // place. Prints its ID before, and whether both had the same address.
    static void Replace(string first, string second, int filling)
    {
        nint library = NativeLibrary.Load(first), place = UseFirst(first, 200);
        Console.WriteLine(Environment.ProcessId);
        Console.ReadLine();
        UseFirst(first, filling);
        for (int i = 0; i < filling; i++) // small records fill the room that no sample fits in
            Start(() => { }).Join();
        NativeLibrary.Free(library);
        NativeLibrary.Load(second);
        Console.WriteLine(UseSecond(second, 1500 - filling) == place);
        UseSecond(second, 500);
    }

    static Assembly LoadAsNew(AssemblyLoadContext context, Assembly original)
    {
        byte[] bytes = File.ReadAllBytes(original.Location);
        int id = bytes.AsSpan().IndexOf(original.ManifestModule.ModuleVersionId.ToByteArray());
        Guid.NewGuid().TryWriteBytes(bytes.AsSpan(id));
        return context.LoadFromStream(new MemoryStream(bytes));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunScripts(Assembly plugin)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        LoadAsNew(context, typeof(System.Xml.XmlReader).Assembly); // several megabytes
        context.LoadFromAssemblyPath(typeof(System.Web.HttpUtility).Assembly.Location); // the same each time
        LoadAsNew(context, plugin).GetType("Plugin").GetMethod("Run")
            .CreateDelegate<Action<Action>>()(() => Work.Spin(30));
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    // For each line of input, it loads and unloads assemblies that it has never loaded before.
    static void HostScripts(Assembly plugin)
    {
        while (Console.ReadLine() != null)
        {
            for (var context = RunScripts(plugin); context.IsAlive; GC.WaitForPendingFinalizers())
                GC.Collect();
            Console.WriteLine("done");
        }
    }

    static void Main(string[] args)
    {
        for (int i = 0; args[0] == "between-ticks" && i < 500; i++)
        {
            WaitForTick();
            Start(() => Work.Spin(0.7)).Join();
        }
        for (int i = 0; args[0] == "native" && i < 200; i++)
            RunNative(NativeLibrary.GetExport(NativeLibrary.Load(args[1]), "run_physics"), 2);
        if (args[0] == "swap")
            Swap(args[1], args[2]);
        if (args[0] == "stand-in")
            StandIn(args[1], args[2..]);
        if (args[0] == "replace")
            Replace(args[1], args[2], int.Parse(args[3]));
        if (args[0] == "scripts")
            HostScripts(Assembly.LoadFile(args[1]));
        if (args[0] == "crowd")
            ChurnInCrowd();
        Console.WriteLine(Process.GetCurrentProcess().TotalProcessorTime.TotalMilliseconds);
    }
}
