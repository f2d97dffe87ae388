// A library with one of everything that can be left out of coverage.
using System;
using System.CodeDom.Compiler;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Threading.Tasks;

namespace Shop;

public static class Cart
{
    public static int Discount(int total)
    {
        if (total > 100) // condition
            return total / 10; // large
        return 0; // small
    }

    public static int Sum(int[] items) => items.Sum(item => item * 2); // kept lambda

    [ExcludeFromCodeCoverage]
    public static long Sum(long[] items) => items.Sum(item => item * 3); // excluded

    [ExcludeFromCodeCoverage]
    public static async Task<T> Load<T>(T value)
    {
        T Local() => new Func<T>(() => value)(); // excluded
        await Task.Yield(); // excluded
        return Local(); // excluded
    }

    [ExcludeFromCodeCoverage]
    public static int Size => 1; // excluded

    [GeneratedCode("tool", "1")]
    public static int Made() => 2; // generated

    [Obsolete]
    public static int Old() => 3; // obsolete
}

[ExcludeFromCodeCoverage]
public class Logging
{
    public class Inner
    {
        public int Level() => 4; // excluded
    }
}

public class Box<T>
{
    public string Show(T value) => $"<{value}> & ]]>"; // box
}
