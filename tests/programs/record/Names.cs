// One of each kind of method whose name the compiler changes or that takes type arguments.
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Shop;

public class Item;

public struct Price
{
    public long Cents;
}

public class Shelf<T>
{
    [MethodImpl(NoInlining)]
    public long Put(T item) => Work.Spin(Cart.Each) + 1;
}

public class Cart
{
    public const double Each = 40;

    [MethodImpl(NoInlining)]
    public Cart() => Work.Sink = Work.Spin(Each) + 1;

    [MethodImpl(NoInlining)]
    public long Total(List<Item> items) => Work.Spin(Each) + 1;

    [MethodImpl(NoInlining)]
    public long Total(int[] counts, ref string note) => Work.Spin(Each) + 1;

    [MethodImpl(NoInlining)]
    public static long Convert<T>(T value) => Work.Spin(Each) + 1;

    [MethodImpl(NoInlining)]
    public long Größe() => Work.Spin(Each) + 1;

    public async Task<long> CheckOutAsync()
    {
        await Task.Yield();
        return Work.Spin(Each) + 1;
    }

    public IEnumerable<long> Lines()
    {
        yield return Work.Spin(Each) + 1;
    }

    [MethodImpl(NoInlining)]
    public long Discount(long percent)
    {
        Func<long> lambda = [MethodImpl(NoInlining)] () => Work.Spin(Each) + percent;
        return lambda() + 1;
    }

    [MethodImpl(NoInlining)]
    public long Tax()
    {
        [MethodImpl(NoInlining)]
        static long Round(int digits) => Work.Spin(Each) + digits;
        return Round(2) + 1;
    }

    static void Main()
    {
        var cart = new Cart();
        // Tells a test whether the precompiled code that it asked for is what runs.
        long before = JitInfo.GetCompiledMethodCount(currentThread: true);
        cart.Total(null);
        new Shelf<Price>().Put(default);
        Convert(new Price());
        long compiled = JitInfo.GetCompiledMethodCount(currentThread: true) - before;

        string note = "";
        cart.Total([1], ref note);
        new Shelf<Item>().Put(null);
        cart.Größe();
        cart.CheckOutAsync().Wait();
        foreach (long line in cart.Lines())
            Work.Sink = line;
        cart.Discount(5);
        cart.Tax();
        Console.WriteLine(compiled == 0 ? "precompiled" : "compiled");
    }
}
