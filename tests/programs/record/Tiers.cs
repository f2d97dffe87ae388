// Code of every tier.
// Usage: Tiers spin | many
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Threading;
using System.Xml.Linq;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Tiers
{
    static volatile int sink;
    static long dividend = long.MaxValue / 3, divisor = 7;

    [MethodImpl(NoInlining)]
    static void Pause() { }

    // Optimized or not, these three have a frame and save no register.
    [MethodImpl(NoInlining)]
    static void Plain()
    {
        Pause(); Pause(); Pause();
        sink = (int)(dividend / divisor / divisor / divisor);
    }

    [MethodImpl(NoInlining | AggressiveOptimization)]
    static void Eager()
    {
        Pause(); Pause(); Pause();
        sink = (int)(dividend / divisor / divisor / divisor);
    }

    [MethodImpl(NoInlining | NoOptimization)]
    static void Forbidden()
    {
        Pause(); Pause(); Pause();
        sink = (int)(dividend / divisor / divisor / divisor);
    }

    // Tier 0 cannot leave this loop, so the JIT optimizes it at once.
    static void LoopWithStackSpace()
    {
        Span<int> space = stackalloc int[sink % 2 + 1];
        for (int i = 0; i < 10; i++)
            space[0] += i;
    }

    static void UseLibraries()
    {
        LoopWithStackSpace();
        for (int i = 0; i < 300; i++)
        {
            var json = JsonSerializer.Serialize(new { Name = $"n{i}", Items = new[] { i, 1.5 } });
            sink = Regex.Matches(json, @"\w+").Select(match => (match.Index, match.Value))
                .OrderBy(pair => pair.Value).GroupBy(pair => pair.Index % 3).Count();
            sink = XElement.Parse($"<a b='{i}'><c/></a>").ToString().Length;
            Thread.Sleep(1);
        }
        for (int i = 0; i < 1_000_000; i++)
            sink = i;
    }

    static void Main(string[] args)
    {
        if (args[0] == "many")
            UseLibraries();
        else
            foreach (var method in new Action[] { Plain, Eager, Forbidden })
            {
                method(); // under an emulator, compiling it could take all of its time
                Work.Repeat(100, method);
            }
    }
}
