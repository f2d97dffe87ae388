// One thread compiles a method, and another runs it while other_profiler.c holds the first up.
// Prints how often the second was in the method before the first went on.
// Usage: Overtaking OTHER_PROFILER (lasting | collectible | generic) ROUNDS MILLISECONDS_HELD
using System;
using System.Linq;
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
    public static long Earlier<T>() => Work.Spin(typeof(T) == typeof(double) ? 100 : 0) + 1;

    [MethodImpl(NoInlining)]
    public static long Later<T>() => Inside() + 1;

    // Its type argument has no code of its own, so nothing else in its heap says whose that is.
    static MethodInfo Instantiate(string name) => typeof(Overtaking).GetMethod(name).MakeGenericMethod(
        AssemblyBuilder.DefineDynamicAssembly(new(name), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule(name).DefineType(name, TypeAttributes.Sealed, typeof(ValueType))
            .CreateType());

    // The code that it compiles is collected once a line of input has come.
    [MethodImpl(NoInlining)]
    static void CompileAndWait()
    {
        Earlier<double>();
        var methods = Enumerable.Range(0, 200).Select(_ => Instantiate("Earlier")).ToList();
        methods.ForEach(method => RuntimeHelpers.PrepareMethod(method.MethodHandle));
        Console.WriteLine("ready");
        Console.ReadLine();
        Earlier<double>();
        GC.KeepAlive(methods);
    }

    // The next method may then get the address of one that was freed.
    static void Collect()
    {
        for (int i = 0; i < 5; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    [MethodImpl(NoInlining)]
    static void Follow(nint method)
    {
        while (Volatile.Read(ref *isHolding) == 0 && !isCompiled)
            Thread.Sleep(1);
        Work.Sink += ((delegate*<long>)method)();
    }

    [MethodImpl(NoInlining)]
    static void Race(string name, string life, int milliseconds)
    {
        var handle = life == "generic" ? Instantiate("Later").MethodHandle : Emit(name,
            life == "lasting" ? AssemblyBuilderAccess.Run : AssemblyBuilderAccess.RunAndCollect);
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
        if (args[1] != "lasting")
            Loader.UseUpReservedAddresses();
        if (args[1] == "generic")
            CompileAndWait();
        for (int round = 0; round < int.Parse(args[2]); round++)
        {
            if (args[1] != "lasting")
                Collect();
            Race(round % 2 == 0 ? "Even" : "Odd", args[1], int.Parse(args[3]));
        }
        Console.WriteLine(overtakings);
    }
}
