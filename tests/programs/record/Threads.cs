// Two threads do a fixed amount of work while 200 others wait.
// Usage: Threads MILLIONS_OF_STEPS
using System.Linq;
using System.Threading;

long steps = long.Parse(args[0]) * 1_000_000;
var never = new ManualResetEvent(false);
for (int i = 0; i < 200; i++)
    new Thread(() => never.WaitOne()) { IsBackground = true }.Start();

var busy = Enumerable.Range(0, 2).Select(_ => new Thread(() =>
{
    long value = 1;
    for (long step = 0; step < steps; step++)
        value = value * 31 + (step ^ value >> 7);
    Work.Sink = value;
})).ToList();
busy.ForEach(thread => thread.Start());
busy.ForEach(thread => thread.Join());
