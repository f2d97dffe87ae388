// Filters and catches exceptions while another thread keeps moving them in memory.
// Usage: MovingExceptions MILLISECONDS
using System;
using System.Threading;

new Thread(() =>
{
    while (true)
    {
        GC.Collect(0, GCCollectionMode.Forced, blocking: true, compacting: true);
        // Overwrites the place where the exception was.
        Array.Fill(GC.AllocateUninitializedArray<long>(4000), 0);
        Thread.SpinWait(Random.Shared.Next(1000));
    }
})
{ IsBackground = true }.Start();

int wrong = 0;
Work.Repeat(double.Parse(args[0]), () =>
{
    var thrown = new FormatException();
    try
    {
        throw thrown;
    }
    catch (Exception error) when (ReferenceEquals(error, thrown))
    {
        if (!ReferenceEquals(error, thrown))
            wrong++;
    }
    catch (Exception)
    {
        wrong++;
    }
});
Console.WriteLine($"{wrong} handlers saw another object");
