// Callees of several shapes that the JIT inlines. Prints, for each, the share of its driver's time
// that it takes by the program's own clock. Arguments: the milliseconds to spend on each, and
// any word to stop after the first.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Inlining
{
    // So that the work cannot keep step with the sampling.
    static readonly Random Sizes = new(1);

    [MethodImpl(AggressiveInlining)]
    static long Loop(long value, int count)
    {
        for (int i = 0; i < count; i++)
            value = value * value + i; // in loop
        return value;
    }

    [MethodImpl(NoInlining)]
    static long DriveLoop(long value, int inside, int outside)
    {
        value = Loop(value, inside); // calls loop
        for (int i = 0; i < outside; i++)
            value = value * value + i;
        return value;
    }

    [MethodImpl(AggressiveInlining)]
    static long Middle(long value, int count)
    {
        value ^= count;
        long result = Nested(value, count); // calls nested
        return result + 1;
    }

    [MethodImpl(AggressiveInlining)]
    static long Nested(long value, int count)
    {
        for (int i = 0; i < count; i++)
            value = value * value + i;
        return value;
    }

    [MethodImpl(NoInlining)]
    static long DriveNested(long value, int inside, int outside)
    {
        value = Middle(value, inside); // calls middle
        for (int i = 0; i < outside; i++)
            value = value * value + i;
        return value;
    }

    [MethodImpl(AggressiveInlining)]
    static void Statements(ref double value)
    {
        value = Math.Sqrt(value + 3);
        value = Math.Sqrt(value + 5);
        value = Math.Sqrt(value + 7);
    }

    [MethodImpl(NoInlining)]
    static long DriveStatements(long start, int inside, int outside)
    {
        double value = start & 0xff;
        for (int i = 0; i < inside; i++)
            Statements(ref value);
        for (int i = 0; i < outside; i++)
            value = Math.Sqrt(Math.Sqrt(Math.Sqrt(value + 3) + 5) + 7);
        return (long)value;
    }

    [MethodImpl(AggressiveInlining)]
    static double Expression(double value) => Math.Sqrt(Math.Sqrt(Math.Sqrt(value + 3) + 5) + 7);

    [MethodImpl(NoInlining)]
    static long DriveExpression(long start, int inside, int outside)
    {
        double value = start & 0xff;
        for (int i = 0; i < inside; i++)
            value = Expression(value); // calls expression
        for (int i = 0; i < outside; i++)
            value = Math.Sqrt(Math.Sqrt(Math.Sqrt(value + 3) + 5) + 7);
        return (long)value;
    }

    // The two halves of a driver run in turn, so that each can be timed alone.
    static void Measure(string callee, Func<long, int, int, long> drive, double milliseconds)
    {
        double inside = 0, outside = 0;
        while (inside + outside < milliseconds)
        {
            int count = Sizes.Next(10_000, 30_000);
            double start = Work.Now();
            Work.Sink = drive(Work.Sink, 3 * count, 0);
            double middle = Work.Now();
            Work.Sink = drive(Work.Sink, 0, count);
            inside += middle - start;
            outside += Work.Now() - middle;
        }
        Console.WriteLine($"{callee} {inside / (inside + outside):F4}");
    }

    static void Main(string[] args)
    {
        double milliseconds = double.Parse(args[0]);
        Measure("Loop", DriveLoop, milliseconds);
        if (args.Length > 1)
            return;
        Measure("Nested", DriveNested, milliseconds);
        Measure("Statements", DriveStatements, milliseconds);
        Measure("Expression", DriveExpression, milliseconds);
    }
}
