// Methods and types whose names differ only by a namespace, and arrays of arrays.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Left { class Item { } struct Key { } struct Alone { } }
namespace Right { class Item { } struct Key { } }

class Tree { public class Node { } }
class Chain { public class Node { } }
class Refused<T> : Exception { }

file static class Local
{
    [MethodImpl(NoInlining)]
    public static long Run() => Work.Spin(40) + 1;
}

static class Box<T>
{
    [MethodImpl(NoInlining)]
    static long Put(T value) => Work.Spin(40) + 1;

    [MethodImpl(NoInlining)]
    static long Put(int place) => Work.Spin(40) + 2;

    public static long PutBoth() => Put(default(T)) + Put(0);
}

static class Namesakes
{
    static object kept;

    [MethodImpl(NoInlining)]
    static long Take(Left.Item item) => Work.Spin(40) + 1;

    [MethodImpl(NoInlining)]
    static long Take(Right.Item item) => Work.Spin(40) + 2;

    [MethodImpl(NoInlining)]
    static long Take(Left.Alone alone, int[][,] grids) => Work.Spin(40) + 3;

    [MethodImpl(NoInlining)]
    static long Over<T>() => Work.Spin(40) + 1;

    static async Task Await(Task task) => await task;

    [MethodImpl(NoInlining)]
    static void Allocate(Func<object> make)
    {
        for (long end = GC.GetAllocatedBytesForCurrentThread() + 4_000_000;
             GC.GetAllocatedBytesForCurrentThread() < end;)
            kept = make();
    }

    static void Throw<T>(int times)
    {
        while (times-- > 0)
            try { throw new Refused<T>(); } catch (Exception) { }
    }

    static void Main()
    {
        Take(new Left.Item());
        Take(new Right.Item());
        Take(default, null);
        Local.Run();
        OtherFile.Run();
        Box<int>.PutBoth();
        Over<Left.Key>();
        Over<Right.Key>();
        Over<Left.Alone>();
        Allocate(() => new Left.Item());
        Allocate(() => new Right.Item());
        Allocate(() => new List<Left.Alone?>());
        Allocate(() => new Tree.Node());
        Allocate(() => new Chain.Node());
        Allocate(() => new Dictionary<int, string>(1000));
        Allocate(() => new byte[100]);
        Allocate(() => new int[10][,]);
        Allocate(() => Await(new TaskCompletionSource().Task));
        Throw<Left.Key>(2);
        Throw<Right.Key>(3);
        Throw<Left.Alone>(4);
    }
}
