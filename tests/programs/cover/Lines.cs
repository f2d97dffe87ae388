// Prints the source lines that stack traces give, from many kinds of code and every tier.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Lines
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static int sink;

    [MethodImpl(Apart)]
    static int Fail(bool now = true)
    {
        if (now)
            throw new InvalidOperationException();
        return 1;
    }

    [MethodImpl(Apart)]
    static int First() => Fail() + 1;

    [MethodImpl(Apart)]
    static void Dereference(int[] items)
    {
        sink++;
        sink += items.Length;
        sink++;
    }

    [MethodImpl(Apart)]
    static void Branching(int x)
    {
        switch (x)
        {
            case 0: sink++; break;
            case 1: sink += Fail(); break;
            case 2: sink += x > 1 && sink != -1 ? Fail() : 0; break;
            default:
                sink--;
                sink += Fail();
                break;
        }
        sink++;
    }

    [MethodImpl(Apart)]
    static void Handlers()
    {
        try
        {
            sink += Fail();
        }
        catch (InvalidOperationException) when (sink != -1)
        {
            sink++;
            sink += Fail();
        }
        finally
        {
            sink++;
        }
    }

    [MethodImpl(Apart)]
    static T Generic<T>(T value)
    {
        sink++;
        sink += Fail();
        return value;
    }

    // Long enough to be replaced on the stack by optimized code.
    [MethodImpl(Apart)]
    static void LongLoop()
    {
        for (int i = 0; ; i++)
        {
            sink += i;
            Fail(i == 200_000);
        }
    }

    [MethodImpl(Apart)]
    static void Hot(bool now)
    {
        sink++;
        Fail(now);
        sink++;
    }

    static IEnumerable<int> Iterator()
    {
        yield return 1;
        yield return Fail();
    }

    static async Task Async()
    {
        await Task.Yield();
        sink += Fail();
    }

    // A debug build gives the opening brace a line, and nothing before the first call takes it.
    [MethodImpl(Apart)]
    static void Brace()
    {
        var frame = new StackFrame(0, true);
        Console.WriteLine($"Brace: IL {frame.GetILOffset()}, line {frame.GetFileLineNumber()}");
    }

    [MethodImpl(Apart)]
    static void Show(string name, Action action)
    {
        try
        {
            action();
        }
        catch (Exception error)
        {
            var own = new StackTrace(error, true).GetFrames()
                .Where(frame => frame.GetFileLineNumber() > 0 && !frame.GetMethod().Name.Contains("Main"))
                .Select(frame => $"{frame.GetMethod().Name}:{frame.GetFileLineNumber()}");
            Console.WriteLine($"{name}: {string.Join(" ", own)}");
        }
    }

    static void Main()
    {
        Brace();
        Show("first", () => First());
        Show("null", () => Dereference(null));
        Show("case", () => Branching(1));
        Show("conditional", () => Branching(2));
        Show("default", () => Branching(3));
        Show("handler", Handlers);
        Show("int", () => Generic(1));
        Show("string", () => Generic(""));
        Show("loop", LongLoop);
        Show("iterator", () => Iterator().ToList());
        Show("async", () => Async().GetAwaiter().GetResult());
        for (int round = 0; round < 6; round++)
        {
            for (int i = 0; i < 100; i++)
                Hot(false);
            Thread.Sleep(10);
        }
        Show("hot", () => Hot(true));
    }
}
