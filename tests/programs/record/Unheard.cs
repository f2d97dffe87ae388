// Replaces code with other code at its address, while the recorder's queue is full. Each step waits
// for a line of input. Prints whether the two had the same address.
// Usage: Unheard (dynamic | collectible) NATIVE_LIBRARY
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Unheard
{
    static Func<long> method; // returns its own address
    static nint callerAddress;
    static int milliseconds;
    const int PrivateAndAnonymous = 0x22;

    [DllImport("libc")]
    static extern nint mmap(nint address, nint size, int protection, int flags, int file, nint offset);

    [MethodImpl(NoInlining)]
    public static long Inside() => Work.Spin(milliseconds) + 1;

    static void Fill(ILGenerator il)
    {
        il.Emit(OpCodes.Call, typeof(Unheard).GetMethod(nameof(Inside)));
        il.Emit(OpCodes.Pop);
        il.Emit(OpCodes.Ldc_I8, (long)callerAddress);
        il.Emit(OpCodes.Conv_I);
        il.EmitCalli(OpCodes.Calli, CallingConventions.Standard, typeof(long), [], null);
        il.Emit(OpCodes.Neg);
        il.Emit(OpCodes.Ret);
    }

    static MethodInfo Define(string name, bool isDynamic)
    {
        if (isDynamic)
        {
            var dynamic = new DynamicMethod(name, typeof(long), [], typeof(Unheard));
            Fill(dynamic.GetILGenerator());
            return dynamic;
        }
        var type = AssemblyBuilder.DefineDynamicAssembly(new(name), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule(name).DefineType("Emitted");
        Fill(type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static, typeof(long), [])
            .GetILGenerator());
        return type.CreateType().GetMethod(name);
    }

    [MethodImpl(NoInlining)]
    static long Compile(string name, bool isDynamic)
    {
        method = Define(name, isDynamic).CreateDelegate<Func<long>>();
        return method();
    }

    // First the channel, which tells of modules, and then the ring.
    static void FillQueues()
    {
        for (int i = 0; i < 6000; i++)
            AssemblyBuilder.DefineDynamicAssembly(new("Filler"), AssemblyBuilderAccess.Run);
        var thread = new Thread(() => { });
        for (int i = 0; i < 25_000; i++)
            thread.Name = new string(i % 2 == 0 ? 'a' : 'b', i < 24_900 ? 256 : i % 2);
    }

    static void Use()
    {
        milliseconds = 300;
        method();
        milliseconds = 0;
    }

    [MethodImpl(NoInlining)]
    static void Beforehand() => Use();

    [MethodImpl(NoInlining)]
    static void Afterwards() => Use();

    static void Main(string[] args)
    {
        bool isDynamic = args[0] == "dynamic";
        Loader.UseUpReservedAddresses();
        callerAddress = NativeLibrary.GetExport(NativeLibrary.Load(args[1]), "caller_address");
        Compile("First", isDynamic); // keeps the heap of dynamic code
        var others = new List<Func<long>> { method };
        var places = new HashSet<long>();
        for (int i = 0; i < 200; i++)
        {
            places.Add(Compile("Old", isDynamic));
            others.Add(method);
        }
        Beforehand();
        RuntimeHelpers.PrepareMethod(((Action)Afterwards).Method.MethodHandle);
        Console.WriteLine("ready");
        Console.ReadLine();
        FillQueues();
        others.RemoveRange(1, others.Count - 1);
        method = null;
        for (int i = 0; i < 10; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        while (!places.Contains(Compile("New", isDynamic)) && others.Count < 300)
        {
            others.Add(method);
            mmap(0, 4096 * (1 + others.Count % 40), 0, PrivateAndAnonymous, -1, 0); // shifts the next
        }
        Console.WriteLine(places.Contains(method()));
        Console.ReadLine();
        Afterwards();
    }
}
