// Code that is made at run time.
// Usage: Generated kinds | Generated parameters | Generated arguments | Generated generic
//     | Generated churn NATIVE_LIBRARY
using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Generated
{
    const int Methods = 40;
    static readonly MethodInfo spin = typeof(Work).GetMethod(nameof(Work.Spin));

    // The body spins, then returns its own address if it is given a way to learn that.
    static void Emit(ILGenerator il, nint callerAddress = 0)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, spin);
        if (callerAddress != 0)
        {
            il.Emit(OpCodes.Pop);
            il.Emit(OpCodes.Ldc_I8, callerAddress);
            il.Emit(OpCodes.Conv_I);
            il.EmitCalli(OpCodes.Calli, CallingConventions.Standard, typeof(long), [], null);
        }
        il.Emit(OpCodes.Ldc_I8, 1L);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
    }

    static Func<double, long> Dynamic(string name, nint callerAddress = 0)
    {
        var method = new DynamicMethod(name, typeof(long), [typeof(double)]);
        Emit(method.GetILGenerator(), callerAddress);
        return method.CreateDelegate<Func<double, long>>();
    }

    static Func<double, long> InAssembly(string name, AssemblyBuilderAccess access)
    {
        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), access)
            .DefineDynamicModule(name).DefineType($"Emitted.{name}", TypeAttributes.Public);
        Emit(type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static,
            typeof(long), [typeof(double)]).GetILGenerator());
        return type.CreateType().GetMethod("Run").CreateDelegate<Func<double, long>>();
    }

    static Func<double, long> FromExpression(string name)
    {
        var time = Expression.Parameter(typeof(double));
        var body = Expression.Add(Expression.Call(spin, time), Expression.Constant(1L));
        return Expression.Lambda<Func<double, long>>(body, name, [time]).Compile();
    }

    [MethodImpl(NoInlining)]
    static long Call(Func<double, long> method) => method(50) + 1;

    [MethodImpl(NoInlining)]
    static long CallEven(int n, nint callerAddress) => Dynamic($"Even{n}", callerAddress)(20) + 1;

    [MethodImpl(NoInlining)]
    static long CallOdd(int n, nint callerAddress) => Dynamic($"Odd{n}", callerAddress)(20) + 1;

    // Prints how many methods took the address of an earlier one.
    static void Churn(nint callerAddress)
    {
        // A code heap with no method left in it is given up, where we want it used again.
        var anchor = Dynamic("Anchor");
        anchor(0);
        HashSet<long> addresses = [];
        for (int n = 0; n < Methods; n++)
        {
            addresses.Add(n % 2 == 0 ? CallEven(n, callerAddress) : CallOdd(n, callerAddress));
            for (int i = 0; i < 3; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        GC.KeepAlive(anchor);
        Console.WriteLine(Methods - addresses.Count);
    }

    public class Order { public struct Line { } }

    static void WithParameters()
    {
        Type[] types = [typeof(double), typeof(Order), typeof(Order.Line[]), typeof(decimal?),
            typeof(Dictionary<string, List<Order>>), typeof(DateTime).MakeByRefType()];
        object[] values = [50.0, null, null, null, null, null];
        var dynamic = new DynamicMethod("Formula", typeof(long), types);
        Emit(dynamic.GetILGenerator());
        dynamic.Invoke(null, values);

        var type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Made").DefineType("Emitted.Proxy", TypeAttributes.Public);
        Emit(type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(long),
            [typeof(double), type, typeof(List<Version>)]).GetILGenerator());
        var proxy = type.CreateType();
        proxy.GetMethod("Run").Invoke(null, values[..3]);

        dynamic = new DynamicMethod("UseProxy", typeof(long), [typeof(double), proxy]);
        Emit(dynamic.GetILGenerator());
        dynamic.Invoke(null, values[..2]);
        Call(FromExpression("Rule"));
    }

    [MethodImpl(NoInlining)]
    public static long Over<T>() => Work.Spin(50) + 1;

    static void AsTypeArguments()
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Made");
        Type Struct(string name, params string[] parameters)
        {
            var type = module.DefineType(name, TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
            if (parameters.Length > 0)
                type.DefineGenericParameters(parameters);
            return type.CreateType();
        }
        Type row = Struct("Emitted.Row"), pair = Struct("Emitted.Pair`2", "A", "B");
        foreach (var type in new[] { row, Struct("Emitted.Key"), pair.MakeGenericType(row, typeof(int)),
                     pair.MakeGenericType(row, typeof(string)) })
            typeof(Generated).GetMethod(nameof(Over)).MakeGenericMethod(type).Invoke(null, null);

        var proxy = module.DefineType("Emitted.Proxy", TypeAttributes.Public).CreateType();
        var list = typeof(List<>).MakeGenericType(proxy);
        for (int i = 0; i < 400_000; i++)
            GC.KeepAlive(Activator.CreateInstance(Random.Shared.Next(2) == 0 ? proxy : list));
    }

    // Runs one of the methods again for each line of input.
    static void InGenericClass()
    {
        var box = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Made").DefineType("Emitted.Box`1", TypeAttributes.Public);
        var lid = box.DefineNestedType("Lid", TypeAttributes.NestedPublic);
        const MethodAttributes Open = MethodAttributes.Public | MethodAttributes.Static;
        Type item = box.DefineGenericParameters("TItem")[0];
        Emit(box.DefineMethod("Run", Open, typeof(long), [typeof(double), item]).GetILGenerator());
        var close = lid.DefineMethod("Close", Open);
        lid.DefineGenericParameters("TItem");
        Type seal = close.DefineGenericParameters("TSeal")[0];
        close.SetReturnType(typeof(long));
        close.SetParameters(typeof(double), seal.MakeArrayType(2).MakeArrayType(), typeof(Order));
        Emit(close.GetILGenerator());
        Type boxes = box.CreateType(), lids = lid.CreateType();
        foreach (var type in new[] { typeof(int), typeof(string) })
        {
            boxes.MakeGenericType(type).GetMethod("Run").Invoke(null, [50.0, null]);
            lids.MakeGenericType(typeof(byte)).GetMethod("Close").MakeGenericMethod(type)
                .Invoke(null, [50.0, null, null]);
        }
        for (Console.WriteLine("done"); Console.ReadLine() != null; Console.WriteLine("done"))
            boxes.MakeGenericType(typeof(int)).GetMethod("Run").Invoke(null, [100.0, null]);
    }

    static void Main(string[] args)
    {
        if (args[0] == "churn")
        {
            Churn(NativeLibrary.GetExport(NativeLibrary.Load(args[1]), "caller_address"));
            return;
        }
        if (args[0] == "parameters")
        {
            WithParameters();
            return;
        }
        if (args[0] == "generic")
        {
            InGenericClass();
            return;
        }
        if (args[0] == "arguments")
        {
            AsTypeArguments();
            return;
        }
        Call(Dynamic("Formula"));
        Call(Dynamic("two;parts\non two lines\u001b[31m"));
        Call(FromExpression("Rule"));
        Call(InAssembly("Lasting", AssemblyBuilderAccess.Run));
        Call(InAssembly("Collectible", AssemblyBuilderAccess.RunAndCollect));
    }
}
