// Prints the nanoseconds of CPU time that one call takes, in the way that the first argument names.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Traced
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)]
    static int Leaf(int x) => x + 1;

    [MethodImpl(Apart)]
    static int Fibonacci(int n) => n < 2 ? 1 : Fibonacci(n - 1) + Fibonacci(n - 2) + 1;

    [MethodImpl(Apart)] static int A(int x) => x + 1;
    [MethodImpl(Apart)] static int B(int x) => x + 1;
    [MethodImpl(Apart)] static int C(int x) => x + 1;
    [MethodImpl(Apart)] static int D(int x) => x + 1;
    [MethodImpl(Apart)] static int E(int x) => x + 1;
    [MethodImpl(Apart)] static int F(int x) => x + 1;
    [MethodImpl(Apart)] static int G(int x) => x + 1;
    [MethodImpl(Apart)] static int H(int x) => x + 1;

    // Gives the number of calls that it made.
    public static int Batch(string shape)
    {
        if (shape == "recursion")
            return Fibonacci(24);
        int calls = 0;
        if (shape == "leaf")
            while (calls < 150_000)
                calls = Leaf(calls);
        while (calls < 150_000)
            calls = H(G(F(E(D(C(B(A(calls))))))));
        return calls;
    }
}

static class Driver
{
    static double Measure(string shape, int milliseconds)
    {
        long calls = 0;
        TimeSpan start = Process.GetCurrentProcess().TotalProcessorTime;
        var watch = Stopwatch.StartNew();
        while (watch.ElapsedMilliseconds < milliseconds)
            calls += Traced.Batch(shape);
        return (Process.GetCurrentProcess().TotalProcessorTime - start).TotalNanoseconds / calls;
    }

    static void Main(string[] arguments)
    {
        Measure(arguments[0], 400); // until the last tier
        Console.WriteLine(Measure(arguments[0], 500));
    }
}
