// Code in which a plain walk of frame pointers loses a caller.
// Usage: Callers leaf|prolog|stubs|osr|handler|tiers MILLISECONDS
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IShape
{
    long Area(long scale);
}

class Square : IShape
{
    [MethodImpl(NoInlining)]
    public long Area(long scale) => scale * scale;
}

class Circle : IShape
{
    [MethodImpl(NoInlining)]
    public long Area(long scale) => scale * 3;
}

static class Callers
{
    const MethodImplOptions Optimized = NoInlining | AggressiveOptimization;
    static readonly IShape[] shapes = [new Square(), new Circle()];

    [MethodImpl(Optimized)]
    static long Leaf(long x) => (x * 31 + 7) / (x | 3) + x * x % 1009;

    [MethodImpl(Optimized)]
    static void CallLeaf()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += Leaf(sum + i);
        Work.Sink = sum;
    }

    [MethodImpl(Optimized)]
    static long Same(long x) => x;

    // Saves many registers and does little else, so most samples fall in its prolog and epilog.
    [MethodImpl(Optimized)]
    static long Framed(long a, long b, long c, long d, long e) => (Same(a) ^ a) * b + c * d + e;

    [MethodImpl(Optimized)]
    static void CallFramed()
    {
        for (int i = 0; i < 100_000; i++)
            Work.Sink = Framed(i, 2, 3, 4, 5);
    }

    [MethodImpl(Optimized)]
    static void CallStubs()
    {
        for (int i = 0; i < 100_000; i++)
            Work.Sink = shapes[i & 1].Area(i);
    }

    // Called once, so the runtime can speed it up only by replacing it on the stack.
    [MethodImpl(NoInlining)]
    static void LongLoop(double time)
    {
        for (double end = Work.Now() + time; Work.Now() < end;)
            for (int i = 0; i < 100_000; i++)
                Work.Sink += Leaf(i) % (i + 1);
    }

    [MethodImpl(NoInlining)]
    static void CallLongLoop(double time) => LongLoop(time);

    [MethodImpl(NoInlining)]
    static void InHandler(double time)
    {
        try
        {
            throw new InvalidOperationException();
        }
        catch (InvalidOperationException)
        {
            Work.Spin(time);
        }
    }

    static void Main(string[] args)
    {
        double time = double.Parse(args[1]);
        switch (args[0])
        {
            case "leaf": Work.Repeat(time, CallLeaf); break;
            case "prolog": Work.Repeat(time, CallFramed); break;
            case "stubs": Work.Repeat(time, CallStubs); break;
            case "osr": CallLongLoop(time); break;
            case "handler": InHandler(time); break;
            case "tiers": Work.Repeat(time, Tiered); break;
        }
    }

    // Called often, so it passes through every tier. Its loops are too short to be replaced.
    [MethodImpl(NoInlining)]
    static void Tiered()
    {
        long sum = 1;
        for (int i = 0; i < 900; i++)
            sum = (sum * 31 + i) / (i | 3) % 1009 + sum / 7 % (i + 1);
        Work.Sink = sum;
    }
}
