// One thread compiles a method, and another runs it while other_profiler.c holds the first up.
// Prints how often the second was in the method before the first went on.
// Usage: Overtaking OTHER_PROFILER
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Overtaking
{
    struct Wrapped<T> { }

    static int* hold, isHolding;
    static int overtakings;
    static volatile bool isCompiled;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fresh<T>()
    {
        overtakings += Volatile.Read(ref *isHolding);
        return Work.Spin(15) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Follow(nint method)
    {
        while (Volatile.Read(ref *isHolding) == 0 && !isCompiled)
            Thread.Sleep(1);
        Work.Sink += ((delegate*<long>)method)();
    }

    static void Main(string[] args)
    {
        nint monitor = NativeLibrary.Load(args[0]);
        hold = (int*)NativeLibrary.GetExport(monitor, "hold_milliseconds");
        isHolding = (int*)NativeLibrary.GetExport(monitor, "is_holding");
        var fresh = ((Func<long>)Fresh<int>).Method.GetGenericMethodDefinition();
        var type = typeof(int);
        for (int round = 0; round < 20; round++)
        {
            type = typeof(Wrapped<>).MakeGenericType(type);
            var handle = fresh.MakeGenericMethod(type).MethodHandle;
            nint method = handle.GetFunctionPointer();
            isCompiled = false;
            var follower = new Thread(() => Follow(method));
            follower.Start();
            *hold = 25;
            RuntimeHelpers.PrepareMethod(handle, [type.TypeHandle]);
            isCompiled = true;
            follower.Join();
        }
        Console.WriteLine(overtakings);
    }
}
