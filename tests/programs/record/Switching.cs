// Two threads wake each other in turn, until the process has CPU timers or the given seconds have
// passed. Then it works, starts a child that works, and prints whether it had timers and its CPU time.
using System;
using System.Diagnostics;
using System.IO;
using System.IO.Pipes;
using System.Runtime.CompilerServices;
using System.Threading;

static class Switching
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Afterwards() => Work.Spin(400) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long InChild() => Work.Spin(400) + 1;

    static (Stream, Stream) Pipe()
    {
        var writer = new AnonymousPipeServerStream(PipeDirection.Out);
        return (new AnonymousPipeClientStream(PipeDirection.In, writer.ClientSafePipeHandle), writer);
    }

    static bool HasTimers() => File.ReadAllText("/proc/self/timers").Contains("ClockID");

    static void Main(string[] args)
    {
        if (args.Length == 0)
        {
            InChild();
            return;
        }
        var (questions, ask) = Pipe();
        var (answers, answer) = Pipe();
        new Thread(() =>
        {
            while (questions.ReadByte() >= 0)
                answer.WriteByte(0);
        })
        { IsBackground = true }.Start();
        for (var watch = Stopwatch.StartNew(); watch.Elapsed.TotalSeconds < int.Parse(args[0]) && !HasTimers();)
        {
            for (int i = 0; i < 1000; i++)
            {
                ask.WriteByte(0);
                answers.ReadByte();
            }
        }
        Afterwards();
        Process.Start(Environment.ProcessPath, [typeof(Switching).Assembly.Location]).WaitForExit();
        Console.WriteLine($"{HasTimers()} {Process.GetCurrentProcess().TotalProcessorTime.TotalMilliseconds:F0}");
    }
}
