// Works at the bottom of 2,000 frames, then leaves that stack and works at the bottom of another.
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Deep
{
    [MethodImpl(NoInlining)]
    static long Ping(int left) => Pong(left - 1) + 1;

    [MethodImpl(NoInlining)]
    static long Pong(int left) => (left == 1 ? Work.Spin(200) : Ping(left - 1)) + 1;

    [MethodImpl(NoInlining)]
    static long First() => Ping(2000) + 1;

    [MethodImpl(NoInlining)]
    static long Second() => Ping(2000) + 1;

    [MethodImpl(NoInlining)]
    static void OnThread() => Ping(2000);

    static void Main()
    {
        First();
        Second();
        var thread = new Thread(OnThread);
        thread.Start();
        thread.Join();
    }
}
