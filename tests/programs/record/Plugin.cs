// A library that tests build in several versions.
using System;
using System.Reflection;
using System.Runtime.CompilerServices;

#if SECOND
[assembly: AssemblyVersion("2.0.0.0")]
#else
[assembly: AssemblyVersion("1.0.0.0")]
#endif

public static class Plugin
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Run(Action work) =>
#if SECOND
        New(work);
#else
        Old(work);
#endif

    [MethodImpl(MethodImplOptions.NoInlining)]
#if SECOND
    static void New(Action work) => work();
#else
    static void Old(Action work) => work();
#endif

    /// <summary>Where this copy's code lies, given a function that returns its caller.</summary>
    public static unsafe nint Locate(nint callerAddress) => ((delegate*<nint>)callerAddress)() + 1;
}
