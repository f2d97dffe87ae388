// Spends three quarters of Hot's time on one line, and a quarter on another.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

public static class Lines
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Hot(int count)
    {
        long value = count; // café <b>
        for (int i = 0; i < 3 * count; i++) value = value * value + i; // heavy
        value ^= count;
        for (int i = 0; i < count; i++) value = value * value + i; // light
        return value;
    }

    static async Task Later()
    {
        await Task.Yield();
        var sizes = new Random(1); // so that the work cannot keep step with the sampling
        Work.Repeat(300, () => Work.Sink = Hot(sizes.Next(20_000, 80_000))); // resumed
        await Task.Yield();
    }

    static void Main() => Later().Wait();
}
