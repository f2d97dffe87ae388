namespace Shop;

public static class Till
{
    public static int Fee(string payment)
    {
        if (payment == "xunit")
            return 1; // xunit
        if (payment == "nunit")
            return 2; // nunit
        if (payment == "mstest")
            return 3; // mstest
        return 0; // untested
    }

    static int Next(int value) => (value & 1) == 0 ? value >> 1 : (3 * value + 1) & 0xfffffff;

    public static long Steps(int seed, int count)
    {
        long odd = 0;
        int value = seed;
        for (int i = 0; i < count; i++)
        {
            value = Next(value) + i % 3;
            if ((value & 1) != 0)
                odd++;
        }
        return odd;
    }

    public static long StepsInParallel(int parts, int count)
    {
        long sum = 0;
        Parallel.For(0, parts, part => Interlocked.Add(ref sum, Steps(part + 1, count)));
        return sum;
    }
}
