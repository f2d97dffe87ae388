// Does a little of everything that a .nettrace file can record.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop;

public class Item { }

public class Cart<T>
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Total(List<Item> items, ref int count, string[] names) => Work.Spin(150) + count;
}

public static class Busy
{
    static readonly object Gate = new();
    static byte[] kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Allocate()
    {
        for (int i = 0; i < 20_000; i++)
            kept = new byte[1000];
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Throw()
    {
        for (int i = 0; i < 25; i++)
            try { throw new InvalidOperationException("private words"); }
            catch (InvalidOperationException) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Contend()
    {
        var waiter = new Thread(() => { lock (Gate) { } });
        lock (Gate)
        {
            long before = Monitor.LockContentionCount;
            waiter.Start();
            while (Monitor.LockContentionCount == before)
                Thread.Sleep(5);
            Thread.Sleep(30);
        }
        waiter.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int depth) => depth == 0 ? Work.Spin(60) : Descend(depth - 1) + 1;

    static async Task<long> Checkout()
    {
        await Task.Yield();
        return Work.Spin(60);
    }

    public static void Main()
    {
        int count = 0;
        new Cart<string>().Total(new List<Item>(), ref count, null);
        Allocate();
        Throw();
        Contend();
        Descend(300);
        Checkout().Wait();
    }
}
