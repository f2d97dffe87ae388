// Has the runtime compile ahead on another core, from what an earlier run left in a folder.
using System;
using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

static class CompilesAhead
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin()
    {
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < 150;) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CompiledAhead() => Spin();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CompiledAtExit() => Spin();

    static void RunDynamicMethod()
    {
        var method = new DynamicMethod("Emitted", null, [typeof(object)]);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Castclass, typeof(Action));
        il.Emit(OpCodes.Callvirt, typeof(Action).GetMethod("Invoke"));
        il.Emit(OpCodes.Ldnull); // so that the call is not a tail call
        il.Emit(OpCodes.Call, typeof(GC).GetMethod("KeepAlive"));
        il.Emit(OpCodes.Ret);
        method.CreateDelegate<Action<Action>>()(Spin);
    }

    // Far down the stack, where later calls leave the runtime's frames as they were.
    static void FailToCompile()
    {
        Span<byte> room = stackalloc byte[100_000];
        var method = new DynamicMethod("Invalid", null, null);
        method.GetILGenerator().Emit(OpCodes.Pop);
        try
        {
            method.CreateDelegate<Action>()();
        }
        catch (InvalidProgramException)
        {
            room.Fill(1);
        }
    }

    static void FailOnThreeThreads()
    {
        var ended = new Thread(FailToCompile);
        ended.Start();
        ended.Join();
        var failed = new ManualResetEvent(false);
        new Thread(() =>
        {
            FailToCompile();
            failed.Set();
            Thread.Sleep(Timeout.Infinite);
        })
        { IsBackground = true }.Start();
        failed.WaitOne();
        FailToCompile();
    }

    static void Main(string[] args)
    {
        if (args[1] == "after-failures")
            FailOnThreeThreads();
        if (args[1] == "context")
            AssemblyLoadContext.Default.SetProfileOptimizationRoot(args[0]);
        else
            ProfileOptimization.SetProfileRoot(args[0]);
        ProfileOptimization.StartProfile("startup.profile");
        Thread.Sleep(500);
        long before = JitInfo.GetCompiledMethodCount(currentThread: true);
        RuntimeHelpers.PrepareMethod(((Action)CompiledAhead).Method.MethodHandle);
        long compiledHere = JitInfo.GetCompiledMethodCount(currentThread: true) - before;
        Console.WriteLine(compiledHere == 0 ? "compiled ahead" : "compiled on demand");
        CompiledAhead();
        RunDynamicMethod();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => CompiledAtExit();
    }
}
