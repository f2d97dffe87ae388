// Async code of each kind. The arguments name the scenes to run.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

static class Awaits
{
    const int Rounds = 25;
    static long sink;

    // Counts only time on the processor, near enough: a long gap between two looks is left out.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin(int milliseconds = 2)
    {
        long step = Stopwatch.Frequency / 20_000, last = Stopwatch.GetTimestamp();
        for (long left = milliseconds * Stopwatch.Frequency / 1000; left > 0;)
        {
            for (int i = 0; i < 1000; i++)
                sink = sink * 31 + i;
            long now = Stopwatch.GetTimestamp();
            left -= Math.Min(now - last, step);
            last = now;
        }
    }

    static async Task<int> Inner()
    {
        Spin(Random.Shared.Next(1, 7)); // so that samples do not keep step with the delays
        await Task.Delay(1);
        Spin();
        return 1;
    }

    static async Task Outer()
    {
        for (int i = 0; i < Rounds; i++)
        {
            await Inner();
            Spin();
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<int> Pooled()
    {
        await Task.Yield();
        Spin();
        return 1;
    }

    static async ValueTask<T> Value<T>(T value)
    {
        await Pooled().ConfigureAwait(false);
        Spin();
        return value;
    }

    static async Task Values()
    {
        for (int i = 0; i < Rounds; i++)
        {
            await Value("text");
            Spin();
        }
    }

    static async IAsyncEnumerable<int> Produce()
    {
        for (int i = 0; i < Rounds; i++)
        {
            Spin();
            await Task.Yield();
            Spin();
            yield return i;
        }
    }

    static async Task Consume()
    {
        await foreach (int item in Produce())
            Spin();
    }

    static async Task Write(ChannelWriter<int> writer)
    {
        for (int i = 0; i < Rounds; i++)
        {
            await Task.Delay(1);
            Spin();
            await writer.WriteAsync(i);
        }
        writer.Complete();
    }

    static async Task Read()
    {
        var channel = Channel.CreateUnbounded<int>(new() { AllowSynchronousContinuations = true });
        Task writing = Write(channel.Writer);
        while (await channel.Reader.WaitToReadAsync())
            while (channel.Reader.TryRead(out _))
                Spin();
        await writing;
    }

    static async Task Recurse(int depth)
    {
        if (depth > 0)
            await Recurse(depth - 1);
        else
            Spin(2 * Rounds);
    }

    static void Job() => Spin();

    static async Task Jobs()
    {
        for (int i = 0; i < Rounds; i++)
            await Task.WhenAll(Task.Run(Job), Task.Run(Job));
    }

    static void Loop() => Parallel.For(0, 2 * Rounds, _ => Spin());

    static void Block() => Task.Delay(300).Wait();

    static async Task<int> Tiny(int number)
    {
        await Task.Yield();
        return number;
    }

    static async Task Swarm()
    {
        for (int i = 0; i < 2_000_000; i++)
            sink += await Tiny(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new InvalidOperationException();

    // Something for each event to see.
    static async Task Trouble()
    {
        var gate = new object();
        for (int i = 0; i < Rounds; i++)
        {
            using var trying = new ManualResetEventSlim();
            Task waiter;
            lock (gate)
            {
                waiter = Task.Run(() =>
                {
                    trying.Set();
                    lock (gate)
                        sink++;
                });
                trying.Wait();
                Spin();
                Thread.Sleep(3);
            }
            await waiter;
            GC.KeepAlive(new byte[1 << 20]);
            try
            {
                Fail();
            }
            catch (InvalidOperationException)
            {
            }
        }
    }

    static void Serve()
    {
        while (Console.ReadLine() is string scene)
        {
            Main([scene]);
            Console.WriteLine("done");
        }
    }

    static void Main(string[] scenes)
    {
        foreach (string scene in scenes)
        {
            Task running = scene switch
            {
                "tasks" => Outer(),
                "values" => Values(),
                "iterator" => Consume(),
                "channel" => Read(),
                "recursion" => Recurse(2),
                "jobs" => Jobs(),
                "loop" => Task.Run(Loop),
                "block" => Task.Run(Block),
                "swarm" => Swarm(),
                "trouble" => Trouble(),
                "serve" => Task.Factory.StartNew(Serve, TaskCreationOptions.LongRunning),
                _ => throw new ArgumentException(scene),
            };
            running.Wait();
        }
    }
}
