// Calls native code, and is called back by it.
// Usage: Native LIBRARY
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static unsafe class Native
{
    [DllImport("physics")]
    static extern long run_physics(int milliseconds);

    [DllImport("physics")]
    static extern long call_back(delegate* unmanaged<long> callback);

    [UnmanagedCallersOnly]
    static long Callback() => Work.Spin(150) + 1;

    [MethodImpl(NoInlining)]
    static long CallOut() => run_physics(300) + 1;

    [MethodImpl(NoInlining)]
    static long CallOutAndBack() => call_back(&Callback) + 1;

    static void Main(string[] args)
    {
        NativeLibrary.SetDllImportResolver(typeof(Native).Assembly,
            (name, _, _) => name == "physics" ? NativeLibrary.Load(args[0]) : 0);
        CallOut();
        CallOutAndBack();
    }
}
