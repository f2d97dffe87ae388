// One thread compiles a method, and another runs it while other_profiler.c holds the first up.
// Prints how often the second was in the method before the first went on.
// Usage: Overtaking OTHER_PROFILER (lasting | collectible) ROUNDS MILLISECONDS_HELD
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static unsafe class Overtaking
{
    static int* hold, isHolding;
    static int overtakings;
    static volatile bool isCompiled;

    [MethodImpl(NoInlining)]
    public static long Inside()
    {
        overtakings += Volatile.Read(ref *isHolding);
        return Work.Spin(10) + 1;
    }

    static RuntimeMethodHandle Emit(string name, AssemblyBuilderAccess access)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), access)
            .DefineDynamicModule(name).DefineType(name);
        var il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static,
            typeof(long), []).GetILGenerator();
        il.Emit(OpCodes.Call, typeof(Overtaking).GetMethod(nameof(Inside)));
        il.Emit(OpCodes.Neg);
        il.Emit(OpCodes.Ret);
        return type.CreateType().GetMethod("Run").MethodHandle;
    }

    [MethodImpl(NoInlining)]
    static void Follow(nint method)
    {
        while (Volatile.Read(ref *isHolding) == 0 && !isCompiled)
            Thread.Sleep(1);
        Work.Sink += ((delegate*<long>)method)();
    }

    [MethodImpl(NoInlining)]
    static void Race(string name, AssemblyBuilderAccess access, int milliseconds)
    {
        var handle = Emit(name, access);
        nint method = handle.GetFunctionPointer();
        isCompiled = false;
        var follower = new Thread(() => Follow(method)) { Name = name };
        follower.Start();
        *hold = milliseconds;
        RuntimeHelpers.PrepareMethod(handle);
        isCompiled = true;
        follower.Join();
        GC.KeepAlive(handle);
    }

    static void Main(string[] args)
    {
        nint monitor = NativeLibrary.Load(args[0]);
        hold = (int*)NativeLibrary.GetExport(monitor, "hold_milliseconds");
        isHolding = (int*)NativeLibrary.GetExport(monitor, "is_holding");
        bool collects = args[1] == "collectible";
        if (collects)
            Loader.UseUpReservedAddresses();
        for (int round = 0; round < int.Parse(args[2]); round++)
        {
            Race(round % 2 == 0 ? "Even" : "Odd",
                collects ? AssemblyBuilderAccess.RunAndCollect : AssemblyBuilderAccess.Run,
                int.Parse(args[3]));
            // The next method may then get this one's address.
            for (int i = 0; collects && i < 5; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        Console.WriteLine(overtakings);
    }
}
