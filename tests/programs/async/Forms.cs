// Methods for which .NET 11 makes several pieces of code. Build it with runtime async.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

class Sender
{
    public virtual Task Send() => Task.CompletedTask;
}

class CountingSender : Sender
{
    public override async Task<int> Send()
    {
        await Task.Yield();
        return 1;
    }
}

static class Forms
{
    sealed class Refusal : Exception;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Busy() => Work.Spin(30);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<T> Body<T>(T value)
    {
        Busy(); // before the await
        await Task.Yield();
        Busy(); // after the await
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Task<int> Forward()
    {
        Busy(); // not async
        return Body(1); // forwarded
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.Synchronized)]
    static Task Locked()
    {
        Busy(); // under the lock
        return Task.CompletedTask;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Refuse()
    {
        await Task.Yield();
        throw new Refusal();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task Relay() => await Refuse();

    static async Task Run(Sender sender)
    {
        foreach (Sender each in new[] { sender, new Sender() })
            await each.Send();
        await Forward(); // the first await
        await Locked(); // the second await
        try
        {
            await Relay();
        }
        catch (Refusal)
        {
            Busy(); // handler
        }
        try
        {
            Task refused = Refuse();
            await Task.WhenAny(refused);
            await refused;
        }
        catch (Refusal)
        {
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Serve()
    {
        Forward().Wait(); // the call
        Run(new CountingSender()).Wait();
    }

    static void Main()
    {
        while (Console.ReadLine() != null)
        {
            Serve();
            Console.WriteLine("done");
        }
    }
}
