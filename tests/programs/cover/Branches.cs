// Each method says how many branch outcomes its source spells out, and how many Main takes.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading.Tasks;

static class Branches
{
    sealed class Resource : IDisposable, IAsyncDisposable
    {
        public void Dispose() { }
        public async ValueTask DisposeAsync() => await Task.Yield();
    }

    static readonly object Gate = new();
    static int sink;

    static void Use(int value) => sink += value;

    static async Task<int> Later(int value)
    {
        await Task.Yield();
        return value;
    }

    // branches 1/2
    static void If(int x)
    {
        if (x > 0)
            Use(1);
    }

    sealed class Labelled
    {
        public Labelled(bool flag) { }
        public Labelled(out bool flag) => flag = sink < 0;
    }

    static void Use(Labelled labelled, int value) => sink += value;

    // branches 2/4
    static void TestsWhatItPassed(int x)
    {
        bool flag = x > 0;
        Use(new Labelled(flag), flag ? 3 : 7);
        Use(new Labelled(out flag), flag ? 3 : 7);
    }

    // branches 2/2
    static void IfElse(int x)
    {
        if (x > 0)
            Use(1);
        else
            Use(2);
    }

    // branches 1/2
    static int Conditional(int x) => x > 0 ? sink : -sink;

    // branches 2/4
    static int NullOperators(string text) => (text?.Trim() ?? "none").Length;

    // branches 6/6
    static void Loops(int[] items)
    {
        for (int i = 0; i < items.Length; i++)
            Use(i);
        foreach (int item in items)
            Use(item);
        int left = 2;
        while (left > 0)
            Use(left--);
    }

    // branches 2/2
    static void ForEachWithDispose(IEnumerable<int> items)
    {
        foreach (int item in items)
            Use(item);
    }

    // branches 0/0
    static void UsingAndLock()
    {
        using (var first = new Resource())
            Use(1);
        using var second = new MemoryStream();
        lock (Gate)
            Use(2);
    }

    // branches 0/0
    static void CachedDelegates(int[] items)
    {
        Use(items.Select(item => item + 1).Sum());
        Array.ForEach(items, Use);
    }

    // branches 0/0
    static unsafe void Lowered(int[] items, int? a, int? b)
    {
        fixed (int* first = items)
            Use(*first);
        int? sum = a + b;
        List<long> spread = [.. items, sum.GetValueOrDefault()];
        Use(spread.Count);
    }

    // branches 6/12
    static void LoweredBesideOperators(int[] items, int? a, int? b)
    {
        int? sum = sink > 0 ? a + b : -a;
        Use(a * b ?? sink);
        List<long> spread = [.. items, sink > 0 ? sink : -sink];
        long? wide = sink > 0 ? a : b;
        Use(wide.GetHashCode());
        sum = sum.HasValue ? sum : null;
        if (a + 1 > b)
            Use(1);
    }

    // branches 0/0
    static void Dynamic(dynamic value) => Use((int)value.Length);

    // branches 0/2
    static void DynamicSum(dynamic value) => value.Total += sink > 0 ? sink : -sink;

    // branches 0/4
    static unsafe void Pins(int[] items, int[] others, int[,] cells, string text)
    {
        fixed (int* first = items ?? others, corner = cells)
        fixed (char* letter = sink > 0 ? text : "none")
            Use(*first + *corner + *letter);
    }

    // branches 0/6
    static void NullableDates(DateTime? start, DateTime? end, DateTime now, decimal? price)
    {
        if (start < now)
            Use((10m - price).GetHashCode());
        if (start == end)
            Use(((end - now)?.Days).GetHashCode());
    }

    // branches 1/2
    static string Generic<T>(ref T value) => value?.ToString();

    // branches 2/4
    static void SmallStringSwitch(string name)
    {
        switch (name)
        {
            case "one": Use(1); break;
            case "two": Use(2); break;
            case "three": Use(3); break;
        }
    }

    // branches 2/9
    static void LargeStringSwitch(string name)
    {
        switch (name)
        {
            case "a": Use(1); break;
            case "bb": Use(2); break;
            case "cc": Use(3); break;
            case "ddd": Use(4); break;
            case "eee": Use(5); break;
            case "ffff": Use(6); break;
            case "gggg": Use(7); break;
            case "hhhh": Use(8); break;
            default: Use(9); break;
        }
    }

    // branches 2/6
    static void SparseSwitch(int x)
    {
        Use(0);
        switch (x)
        {
            case 1: case 2: case 3: Use(1); break;
            case 4: Use(2); break;
            case 100: Use(3); break;
            case 5000: Use(4); break;
            case 90000: Use(5); break;
            default: Use(6); break;
        }
    }

    // branches 2/4
    static string SwitchExpression(int x) => x switch
    {
        1 => "one", // ran
        2 => "two", // missed in a debug build
        70 => "seventy", // missed in a debug build
        _ => "many", // ran
    };

    // branches 1/2
    static int SwitchWithoutDefault(DayOfWeek day)
    {
#pragma warning disable CS8509
        return day switch
        {
            DayOfWeek.Monday => sink,
            DayOfWeek.Friday => -sink,
        };
    }

    // branches 1/8
    static int StringSwitchExpression(string name) => name switch
    {
        "aaa" => 1,
        "aab" => 2,
        "aba" => 3,
        "abb" => 4,
        "baa" => 5,
        "bab" => 6,
        "bba" => 7,
        _ => 0,
    };

    // branches 1/3
    static int TypeSwitch(object value)
    {
        switch (value)
        {
            case string text: return text.Length;
            case int number: return number;
            default: return 0;
        }
    }

    // branches 0/0
    static void Filter()
    {
        try
        {
            throw new IOException("x");
        }
        catch (IOException error) when (error.Message == "x")
        {
            Use(1);
        }
    }

    // branches 0/0
    static async Task Awaits()
    {
        Use(await Later(1));
        try
        {
            Use(await Later(2));
            await Task.CompletedTask;
        }
        finally
        {
            Use(3);
        }
    }

    // branches 1/2
    static async Task AwaitInCondition()
    {
        if (await Later(1) > 0)
            Use(1);
    }

    // branches 3/6
    static async Task AwaitInOperators(int x)
    {
        Use(await Later(x) > 0 ? sink : -sink);
        Use(x > 0 ? await Later(1) : await Later(2));
        while (await Later(x) > 5)
            x--;
    }

    // branches 0/0
    static string Interpolation(int? x) => $"{x + 1} and {sink}";

    // branches 1/2
    static async Task<int> AwaitInHandlers(int x)
    {
        await using var resource = new Resource();
        try
        {
            if (x > 0)
                return await Later(x);
        }
        catch (IOException)
        {
            await Later(2);
            throw;
        }
        finally
        {
            await Later(3);
        }
        return 0;
    }

    // branches 2/2
    static IEnumerable<int> Iterator()
    {
        using var resource = new Resource();
        yield return 1;
        for (int i = 0; i < 2; i++)
            yield return i;
    }

    // branches 0/0
    static async IAsyncEnumerable<int> AsyncIterator()
    {
        yield return await Later(1);
        try
        {
            yield return 2;
        }
        finally
        {
            Use(1);
        }
    }

    // branches 2/2
    static async Task AwaitForEach()
    {
        await foreach (int item in AsyncIterator())
            Use(item);
    }

    // branches 1/3
    static async Task SwitchInAsync(string name)
    {
        await Later(1);
        switch (name)
        {
            case "a": await Later(2); break;
            case "b": Use(3); break;
        }
    }

    // branches 0/0
    static async Task Main()
    {
        int[] items = [1, 2];
        string text = "text";
        If(1);
        TestsWhatItPassed(1);
        IfElse(1);
        IfElse(0);
        Conditional(1);
        NullOperators(text);
        Loops(items);
        ForEachWithDispose(Iterator());
        UsingAndLock();
        CachedDelegates(items);
        Lowered(items, 1, 2);
        LoweredBesideOperators(items, 1, 2);
        Dynamic(text);
        Generic(ref text);
        SmallStringSwitch("two");
        SmallStringSwitch("other");
        LargeStringSwitch("eee");
        LargeStringSwitch("eef");
        LargeStringSwitch(null);
        SparseSwitch(2);
        SparseSwitch(3);
        SparseSwitch(5000);
        SwitchExpression(1);
        SwitchExpression(9);
        SwitchWithoutDefault(DayOfWeek.Friday);
        StringSwitchExpression("bab");
        TypeSwitch(4);
        Filter();
        await Awaits();
        await AwaitInCondition();
        await AwaitInOperators(1);
        Interpolation(1);
        await AwaitInHandlers(1);
        await AwaitForEach();
        await SwitchInAsync("a");
        Console.WriteLine(sink);
    }
}
