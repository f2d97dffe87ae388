// Spends its time inside the C library, and in code that the C library calls.
// Usage: CLibrary MILLISECONDS
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static unsafe class CLibrary
{
    [DllImport("libc")]
    static extern double strtod(string text, void* end);

    [DllImport("libc")]
    static extern void qsort(long* items, nuint count, nuint size,
                             delegate* unmanaged<long*, long*, int> compare);

    [MethodImpl(NoInlining)]
    static void Allocate()
    {
        for (int i = 0; i < 5000; i++)
            NativeMemory.Free(NativeMemory.AllocZeroed((nuint)(i * 3 + 1)));
    }

    [MethodImpl(NoInlining)]
    static void Parse()
    {
        for (int i = 0; i < 500; i++)
            Work.Sink += (long)strtod("1234567890123456789012345678901234567890e-290", null);
    }

    [UnmanagedCallersOnly]
    static int Compare(long* first, long* second) => first->CompareTo(*second);

    [MethodImpl(NoInlining)]
    static void Sort()
    {
        long* items = stackalloc long[500];
        for (int i = 0; i < 500; i++)
            items[i] = i * 7919 % 500;
        qsort(items, 500, sizeof(long), &Compare);
    }

    static void Main(string[] args)
    {
        double time = double.Parse(args[0]);
        Work.Repeat(time, Allocate);
        Work.Repeat(time, Parse);
        Work.Repeat(time, Sort);
    }
}
