// Prints the lines that optimized code gives for faults which it is known to place badly.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Optimized
{
    static int sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Dereference(int[] items)
    {
        sink++;
        sink = items.Length; // fault
        sink++;
    }

    static int Length(int[] items) => items.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Inline(int[] items)
    {
        sink++;
        int length = Length(items); // fault
        sink += length;
    }

    static void Main()
    {
        foreach (var method in new Action<int[]>[] { Dereference, Inline })
        {
            try
            {
                method(null);
            }
            catch (NullReferenceException error)
            {
                Console.WriteLine(new StackTrace(error, true).GetFrames()[^2].GetFileLineNumber());
            }
        }
    }
}
