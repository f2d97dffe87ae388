// Async code that makes the same calls in each run, with or without state machines, but for the
// turns of Spins and the count of throws. Main takes every path.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

// Awaiting it always suspends, and goes on in the thread pool.
readonly struct Hop(int result) : INotifyCompletion
{
    public bool IsCompleted => false;

    public Hop GetAwaiter() => this;

    public int GetResult() => result;

    public void OnCompleted(Action rest) => ThreadPool.QueueUserWorkItem(_ => rest());
}

class Lease : IAsyncDisposable
{
    public async ValueTask DisposeAsync() => await new Hop();
}

class Shelf<T>(T item)
{
    public virtual async ValueTask<(T, long)> Take()
    {
        await new Hop();
        return (item, 1);
    }
}

static class Suspensions
{
    static readonly AsyncLocal<int> Flowing = new();

    static int Leaf(int value) => value & 1;

    static async Task<int> Later(int value)
    {
        await new Hop();
        return Leaf(value);
    }

    static async ValueTask<int> AtOnce(int value) => await Task.FromResult(value);

    static async Task<int> Fail(bool late)
    {
        if (late)
            await new Hop();
        throw new FormatException();
    }

    // The runtime compiles these a second time, as async methods, for a caller that is one.
    static Task<int> Forwards(int value) => Later(value);

    static ValueTask<int> Wraps(int value) => value > 0 ? new(Later(value)) : new(value);

    static async Task<int> Loops(int turns)
    {
        int sum = 0;
        for (int i = 0; i < turns; i++)
        {
            sum += await Later(i).ConfigureAwait(false) + await AtOnce(i).ConfigureAwait(false);
            sum += await Forwards(i) + await Wraps(i % 2);
            for (int j = 0; j < 500; j++)
                sum += j & 1; // busy
        }
        return sum;
    }

    static async Task<int> Handles(int how)
    {
        int sum = 0;
        try
        {
            if (how < 2)
                await Fail(how == 1);
            if (how == 2)
                return await Later(how);
        }
        catch (FormatException) when (how == 0)
        {
            sum += await Later(1);
        }
        catch (FormatException)
        {
            for (int j = 0; j < 200_000; j++)
                sum += j & 1; // busy in a handler
            sum += Leaf(sum);
        }
        finally
        {
            await new Hop();
        }
        switch (how)
        {
            case 0: return sum;
            case 1: return -sum;
            default: return 7;
        }
    }

    static async Task<int> Unwinds(int depth, bool late)
    {
        try
        {
            return await (depth > 0 ? Unwinds(depth - 1, late) : Fail(late));
        }
        catch (FormatException) when (depth == 2)
        {
            return Leaf(depth);
        }
    }

    static async IAsyncEnumerable<int> Items()
    {
        for (int i = 0; i < 3; i++)
            yield return await Later(i);
    }

    static async Task<int> Streams(int last)
    {
        await using var lease = new Lease();
        await foreach (int item in Items().ConfigureAwait(false))
        {
            if (item == last)
                return item;
        }
        return (await new Shelf<string>("a").Take()).Item1.Length + (await new Shelf<int>(2).Take()).Item1;
    }

    static async Task<int> Chooses(int how)
    {
        switch (how)
        {
            case 0: return await new Hop(Flowing.Value) > 9 && Leaf(Flowing.Value) > 0 ? 3 : 4;
            case 1: return await Later(Flowing.Value) switch { 0 => 5, _ => 6 };
        }
        Func<Task<int>> lambda = async () => await Later(how) + Flowing.Value;
        return await lambda();
    }

    static async Task<long> Work(int number)
    {
        Flowing.Value = number;
        long sum = await Loops(100);
        for (int how = 0; how < 4; how++)
            sum += await Handles(how) + await Streams(how) + await Chooses(how) + await Unwinds(2, how > 1);
        return sum;
    }

    static async Task Waits(Task signal)
    {
        Leaf(await AtOnce(1));
        await signal;
        Leaf(await AtOnce(2));
        Thread.Sleep(50);
    }

    static async Task<string> Blames()
    {
        try
        {
            return $"{await Fail(true)}";
        }
        catch (FormatException error)
        {
            return string.Join("\n", error.StackTrace.Split('\n').Where(line => line.Contains(":line")));
        }
        finally
        {
            GC.Collect();
        }
    }

    static async Task<int> CountsLines()
    {
        await File.WriteAllLinesAsync("lines.txt", Enumerable.Repeat("a line of text", 1000));
        using var reader = new StreamReader("lines.txt");
        int count = 0;
        while (await reader.ReadLineAsync() != null)
            count++;
        return count;
    }

    static void Pause() => Thread.Sleep(1);

    static volatile bool stop;

    // With its `await` inlined, the loop has no call.
    static async Task Spins(Task done)
    {
        do
            await done; // varies
        while (!stop); // varies
    }

    static void Collects()
    {
        Task spinning = Task.Run(() => Spins(Task.CompletedTask));
        for (int i = 0; i < 10; i++)
        {
            Thread.Sleep(10);
            GC.Collect();
        }
        stop = true;
        spinning.Wait();
    }

    static async Task<int> Sinks(int depth) =>
        depth == 0 ? throw new FormatException() : 1 + await Sinks(depth - 1);

    // An exception is thrown anew at each `await` that is parted from its call.
    static void CountThrows()
    {
        int throws = 0;
        AppDomain.CurrentDomain.FirstChanceException += (_, _) => throws++; // varies
        Console.WriteLine($"{Sinks(5).IsFaulted} {throws}");
    }

    static void Main()
    {
        var signal = new TaskCompletionSource();
        Task waiting = Waits(signal.Task);
        Pause();
        signal.SetResult();
        waiting.Wait();
        ThreadPool.SetMinThreads(8, 8);
        Console.WriteLine(Task.WhenAll(Enumerable.Range(0, 32).Select(Work)).Result.Sum() + Forwards(1).Result);
        Console.WriteLine(Blames().Result);
        Collects();
        Console.WriteLine(CountsLines().Result);
        CountThrows();
    }
}
