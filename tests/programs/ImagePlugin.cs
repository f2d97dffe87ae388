// Two methods that run, and one that does not.
using System.Runtime.CompilerServices;

public static class ImagePlugin
{
    public static long Run(int count) => Churn(count) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Churn(int count)
    {
        long value = count;
        for (int i = 0; i < count; i++)
            value = value * value + i;
        return value;
    }

    public static long Unused() => 0;
}
