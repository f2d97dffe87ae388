// Collects, throws, unloads, loads libraries and starts threads, all at once, and exits while
// some of that is still going on.
// Usage: Soak PLUGIN NATIVE_LIBRARY MILLISECONDS
using System;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

static class Soak
{
    static string absent = null;

    static void Allocate()
    {
        var arrays = Enumerable.Range(0, 2000).Select(n => new byte[n]).ToList();
        GC.Collect(Random.Shared.Next(3), GCCollectionMode.Forced, Random.Shared.Next(2) == 0);
        Check(arrays.Sum(array => array.Length) == 1999 * 1000);
    }

    static void Throw()
    {
        try
        {
            Work.Sink = Random.Shared.Next(2) == 0 ? absent.Length : int.Parse("no number");
            Check(false);
        }
        catch (Exception error) when (error is NullReferenceException or FormatException)
        {
            Check(error.StackTrace.Contains(nameof(Throw)));
        }
    }

    static void Unload(string plugin)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        context.LoadFromAssemblyPath(plugin).GetType("Plugin").GetMethod("Run")
            .CreateDelegate<Action<Action>>()(() => Work.Spin(0.3));
        context.Unload();
        Check(Expression.Lambda<Func<int>>(Expression.Constant(7)).Compile()() == 7);
    }

    static void StartThread(string library)
    {
        var thread = new Thread(() => NativeLibrary.Free(NativeLibrary.Load(library)));
        thread.Start();
        thread.Join();
    }

    static void Check(bool holds)
    {
        if (!holds)
            Environment.FailFast("wrong result");
    }

    static void Main(string[] args)
    {
        Action[] jobs = [Allocate, Throw, () => Unload(args[0]), () => StartThread(args[1])];
        var finished = new CountdownEvent(jobs.Length);
        foreach (var job in jobs)
        {
            new Thread(() =>
            {
                Work.Repeat(double.Parse(args[2]) / jobs.Length, job);
                finished.Signal();
                for (; ; Thread.Sleep(2))
                    job();
            })
            { IsBackground = true }.Start();
        }
        finished.Wait();
        Console.WriteLine("survived");
    }
}
