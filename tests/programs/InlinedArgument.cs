using System;
using System.Runtime.CompilerServices;

// The JIT maps no code to a call that follows an inlined argument, so it seems to lie in the inlinee.
static class InlinedArgument
{
    static int count;

    static Memory<byte> Nothing => default;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Prepare()
    {
        Work.Spin(0.5);
        count++;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Next()
    {
        Prepare();
        count++;
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Slow(Memory<byte> first, int number, Memory<byte> last)
    {
        Work.Spin(1);
        return first.Length + number + last.Length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Drive(int rounds)
    {
        int sum = 0;
        for (int i = 0; i < rounds; i++)
        {
            sum += Slow(Nothing, Next(), Nothing);
            sum += Slow(default, Next(), default);
        }
        return sum;
    }

    static void Main() => Console.WriteLine(Drive(75));
}
