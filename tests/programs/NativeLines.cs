// Spends its time in `crunch`, in the native library that its argument names.
using System.Runtime.InteropServices;

public static class NativeLines
{
    static unsafe void Main(string[] args)
    {
        nint entry = NativeLibrary.GetExport(NativeLibrary.Load(args[0]), "crunch");
        Work.Repeat(300, () => Work.Sink = ((delegate* unmanaged<int, long>)entry)(50_000));
    }
}
