// Main takes every path that there is, so a line or an outcome that reads as missed is false.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

record Point(int X, int Y);

record Named(string Name, int X) : Point(X, 0);

readonly record struct Size(int Width, int Height)
{
    public int Area => Width > 0 ? Width * Height : 0;
}

class Node(int value, string label = null)
{
    public Node Next;
    public int[] Items = value > 0 ? [value] : null;
    public event Action Changed;

    public int Value { get; set; } = value;

    public string Label => label ?? "none";

    // A pattern of properties first asks whether its subject is null.
    public int Rank() => this is { Value: > 0 } ? Value : -Value;

    // This local starts as `this`, but changes.
    public int Steps()
    {
        int sum = 0, count = 0;
        for (var each = this; each != null; each = null)
            sum += ++count;
        return sum + count;
    }

    public async Task<int> RankLater()
    {
        await Task.Yield();
        return this is { Value: > 0 } ? Value : -Value;
    }

    public void Change() => Changed?.Invoke();

    public string Text
    {
        get => field ??= "empty";
        set => field = value ?? "null";
    }
}

class Resource : IDisposable, IAsyncDisposable
{
    public void Dispose() { }

    public ValueTask DisposeAsync() => default;
}

[InterpolatedStringHandler]
struct Message
{
    public Message(int length, int holes, bool wanted, out bool goOn) => goOn = wanted;

    public bool AppendLiteral(string text) => true;

    public bool AppendFormatted<T>(T value) => true;
}

[InlineArray(3)]
struct Three
{
    int first;
}

static class Extensions
{
    extension(Node node)
    {
        public int this[int place]
        {
            get => place > 0 ? node.Value : place;
            set => node.Value = value;
        }
    }

    extension<T>(IEnumerable<T> items)
    {
        public bool IsEmpty => items is null || !items.Any();

        public IEnumerable<T> Twice()
        {
            foreach (T item in items)
                yield return item;
        }

        public async Task<int> Later() => await Task.FromResult(items.Count(item => item != null));
    }

    extension(Point)
    {
        public static Point Origin => new(0, 0);

        public static Point operator +(Point left, Point right) => left ?? right;
    }
}

static partial class EveryPath
{
    static int sink;

    static void Use<T>(T value) => sink++;

    static void Log(bool wanted, [InterpolatedStringHandlerArgument("wanted")] Message message) => sink++;

    static void Extended(int[] items, Point point)
    {
        Use(items.IsEmpty);
        Use(point + Point.Origin);
        Use(new[] { "a", null }.Twice().Later().Result);
    }

    static void Assigns(Node node, string text)
    {
        node?.Value = 1;
        node?.Value += 2;
        node?.Items?[0] = 3;
        node?.Next ??= new(1);
        node?.Changed += node.Change;
        Use(node?.Text);
        Use(node?.Text);
        node?.Text = text;
    }

    static readonly Lock Gate = new();

    static void Locks(params ReadOnlySpan<int> items)
    {
        lock (Gate)
            Use(items.Length);
    }

    static void Collections(int[] items, IEnumerable<int> more, List<int> list, bool wanted)
    {
        int[] all = [.. items, 1, .. more];
        Span<int> span = [.. items, .. list];
        ReadOnlySpan<string> words = ["a", "b"];
        ReadOnlySpan<long> constants = [1, 2, 3];
        HashSet<long> set = [.. more, .. span];
        IReadOnlyList<object> boxes = [.. list, .. wanted ? items : []];
        List<int> copy = [.. list];
        Use(all.Length + words.Length + constants.Length + set.Count + boxes.Count + copy.Count);
        Three three = new();
        foreach (int item in three)
            Use(item);
        Use(items[^1] + items[1..].Length);
        Span<int> stack = wanted ? stackalloc int[2] : new int[2];
    }

    static int Lists(int[] items) => items switch
    {
        [] => 0,
        [var only] => only,
        [1, .., 9] => 2,
        [_, _, .. var rest] => rest.Length,
        null => -1,
    };

    static void IsList(int[] items)
    {
        if (items is [1, .. var rest])
            Use(rest);
    }

    static void Slices(string text)
    {
        if (text is ['a', .. { Length: > 0 }])
            Use(1);
    }

    static int Spans(ReadOnlySpan<char> text) => text switch { "a" => 1, "bb" => 2, _ => 3 };

    static async IAsyncEnumerable<int> Numbers([EnumeratorCancellation] CancellationToken token = default)
    {
        await using var resource = new Resource();
        for (int i = 0; i < 2; i++)
        {
            await Task.Yield();
            yield return i;
        }
    }

    static async Task<int> Awaits(bool early)
    {
        await using (var resource = new Resource())
        await using (new Resource().ConfigureAwait(false))
        {
            await foreach (int number in Numbers().WithCancellation(default).ConfigureAwait(false))
            {
                if (early)
                    return number;
            }
        }
        using var other = new Resource();
        return 0;
    }

    static async Task AwaitsInHandlers(int how)
    {
        try
        {
            if (how > 0)
                throw how > 1 ? new IOException() : new FormatException();
        }
        catch (IOException) when (how > 1)
        {
            await Task.Yield();
        }
        catch (FormatException)
        {
            await Task.Yield();
        }
        finally
        {
            await Task.Yield();
        }
    }

    static void Interpolates(bool wanted, int? number)
    {
        Log(wanted, $"a {sink} b {number}");
        Use($"{number,3:x} {(wanted ? "yes" : "no")}");
        Use($$"""{{number}} is when""");
    }

    static void InterpolatesBesideCondition(bool wanted) => Log(true, $"a {(wanted ? sink : -sink)} b");

    static void InterpolatesInCondition(bool wanted)
    {
        if (new char[99].AsSpan().TryWrite($"a {sink} b", out _) == wanted)
            Use(1);
    }

    static void Records(Point point)
    {
        var (x, y) = point with { X = 2 };
        Use(point == new Named("a", x) || y > 0);
        Use(new Size(point.Y, 2).Area);
    }

    static void Tuples((int, string) left, (int, string) right)
    {
        Use(left == right);
        if (left != right)
            Use(1);
    }

    static void NullableTuples((int, int)? left, (int, int) right)
    {
        Use(left == right);
        if (left == right)
            Use(1);
        Use(left != right && right.Item1 > 1);
        (int, int)? other = right.Item1 > 1 ? null : right;
        Use(left == other ? sink : -sink);
    }

    static void Logic(bool? left, bool? right)
    {
        Use(left & right);
        Use(left | right);
        if ((left & right) == true)
            Use(1);
    }

    static string Joins(object left, Point right) => "a" + left + right + sink;

    static string JoinsWhatIsNeverNull() => "a" + new Point(1, 2) + typeof(int);

    static string JoinsAfterTest(object value) => value == null ? "" : "a" + value;

    static string JoinsGeneric<T>(T value) => "a" + value;

    static string JoinsNothing(bool wanted, string text, object value) => wanted ? $"{text}" : "" + value;

    static string JoinsAfterDefault(string first, string second) => first ?? $"{second}";

    static void AlwaysMatches(int x)
    {
        if (Math.Abs(x) is var size)
            Use(size);
        if (x is > 0 or <= 0)
            Use(1);
        Use(x is > 0 or <= 0 ? sink : -sink);
        Use(!(x is > 0 or <= 0) ? sink : -sink);
        if (x is > 0 or <= 0 && Math.Abs(x) > 0)
            Use(2);
        Use(x switch { 0 when sink is > 0 or <= 0 => sink, _ => -sink });
        if (new Point(x, 1) is { X: > 0 })
            Use(3);
        if ((1, x) == (1, 0) || x > 1)
            Use(4);
    }

    static string JoinsGenerics<T>(T[] items, ref T other, bool wanted) => wanted ? "a" + items[0] + other : null;

    static async Task<string> JoinsLater(object value, bool wanted)
    {
        Log(true, $"a {(wanted ? sink : -sink)} b");
        return value + await Task.FromResult("a") + (wanted ? value : "b");
    }

    static int SharedGuard(object value, bool wanted) => value switch
    {
        int and (1 or 7) or string { Length: 1 } or null when wanted => 1,
        int and > 5 => 2,
        string => 3,
        _ => 4,
    };

    static int GuardOfTwo(int x, bool wanted) => x switch
    {
        1 or 7 when wanted => 1,
        > 5 => 2,
        _ => 3,
    };

    static int GuardedWords(string name, bool wanted) => name switch
    {
        "aaa" or "aab" or "aba" or "abb" or "baa" or "bab" or "bba" when wanted => 1,
        "aaa" or "c" => 2,
        _ => 3,
    };

    static void WordsAndMore(string name, bool wanted)
    {
        if (wanted && name is not ("aaa" or "aab" or "aba" or "abb" or "baa" or "bab" or "bba" or "c"))
            Use(1);
        Use(name is "aaa" or "aab" or "aba" or "abb" or "baa" or "bab" or "bba" or "c");
    }

    static void Properties(object value)
    {
        if (value is Point { X: 1, Y: > 0 } and not Named)
            Use(1);
        if (value is Point(2, var y) && y > 0)
            Use(2);
    }

    static void Ranges(int x)
    {
        if (x is 1 or 5 or (> 10 and < 20))
            Use(1);
    }

    static void Words(string name)
    {
        if (name is "aaa" or "aab" or "aba" or "abb" or "baa" or "bab" or "bba" or "bbb" or "c")
            Use(1);
    }

    static void Days(int day)
    {
        if (day is 0 or 2 or 4 or 5 or 6 or 100 or 1000)
            Use(1);
    }

    static int Guards(Point point) => point switch
    {
        { X: 1 } when point.Y > 5 => 1,
        { Y: 2 } when point.X > 1 && point is not Named => 2,
        _ => 3,
    };

    static void GuardedSections(object value)
    {
        switch (value)
        {
            case int x when x > 0: Use(1); break;
            case string { Length: 1 } text when text[0] == 'a': Use(2); break;
            default: Use(3); break;
        }
    }

    static int Exhaustive(bool left, bool right) => (left, right) switch
    {
        (true, true) => 1,
        (true, false) => 2,
        (false, _) => 3,
    };

    static void ExhaustiveSections(bool flag)
    {
        switch (flag)
        {
            case true: Use(1); break;
            case false: Use(2); break;
        }
    }

    static void Converts(int? number, Size? size, object value)
    {
        long? wide = number;
        Use(wide + 1 > 2);
        Use(size?.Area);
        Use(value as int? ?? 0);
        number++;
        number ??= 3;
    }

    static void CollectionArguments(IEnumerable<string> words, int[] items, bool wanted)
    {
        HashSet<string> set = [with(wanted ? StringComparer.Ordinal : null), "a", .. words];
        List<int> list = [with(capacity: 9), .. items, wanted ? sink : -sink];
        IList<int> other = [with(3), .. list];
    }

    static void ExtensionIndexers(Node node, int place)
    {
        node?[place] += 1;
        Use(node?[place] ?? 0);
    }

    static async Task Labels(int last)
    {
    rows: foreach (int row in Enumerable.Range(0, 3))
        {
            await using var resource = new Resource();
            for (int column = 0; column < 2; column++)
            {
                if (row + column == last)
                    break rows;
                if (row == 1)
                    continue rows;
            }
        }
    }

    static async Task SwitchesFirst(int how)
    {
        switch (how)
        {
            case 0: await Task.Yield(); break;
            case 1: Use(1); break;
        }
    }

    static async Task LoopsOverArray(int[] items)
    {
        foreach (int item in items)
            await Task.Yield();
    }

    static IEnumerable<int> SwitchesAfterRegion(int how)
    {
        int twice = 2 * how;
        using (new Resource())
            Use(twice);
        switch (twice)
        {
            case 0: yield return 1; break;
            case 2: yield return 2; break;
        }
    }

    static async Task Main()
    {
        TakeEveryCase();
        foreach (int number in new[] { 0, 1, 9 })
        {
            CollectionArguments(["b"], [1], number > 0);
            ExtensionIndexers(number > 1 ? null : new(1), number);
            await Labels(number);
            await SwitchesFirst(number);
            await LoopsOverArray([number]);
            Use(SwitchesAfterRegion(number).Count());
        }
        Point[] points = [new(1, 6), new(1, 2), new(2, 2), new(2, 0), new(1, 0)];
        foreach (bool flag in new[] { false, true })
        {
            Node node = new(flag ? 1 : 0, flag ? "a" : null);
            node.Change();
            node.Changed += () => sink++;
            node.Change();
            Use(node.Label + node.Value);
            Use(node.Rank() + await node.RankLater());
            node.Steps();
            node.Value = 1;
            Extended(flag ? [1] : null, flag ? points[0] : null);
            Assigns(null, null);
            Assigns(node, "a");
            Assigns(node, null);
            Locks(1, 2);
            Collections([1, 2], [3], [4], flag);
            await Awaits(flag);
            Interpolates(flag, flag ? 1 : null);
            InterpolatesBesideCondition(flag);
            InterpolatesInCondition(flag);
            Exhaustive(flag, true);
            Exhaustive(flag, false);
            ExhaustiveSections(flag);
            Converts(flag ? 1 : null, flag ? new Size() : null, flag ? 1 : null);
            Joins(flag ? 1 : null, flag ? points[0] : null);
            JoinsWhatIsNeverNull();
            JoinsAfterTest(flag ? 1 : null);
            JoinsGeneric(1);
            JoinsAfterDefault(flag ? "a" : null, "b");
            JoinsNothing(flag, "a", 1);
            JoinsGenerics([1], ref sink, flag);
            await JoinsLater(1, flag);
            foreach (object value in new object[] { 1, 2, 7, 9, "a", "bb", null, 1.0 })
                SharedGuard(value, flag);
        }
        foreach (int[] items in new int[][] { null, [], [1], [1, 9], [2, 2] })
        {
            Lists(items);
            IsList(items);
        }
        foreach (string text in new[] { null, "", "a", "b", "bb", "ab", "c", "cab", "aca", "aac", "aaa", "aab", "aba", "abb", "baa", "bab", "bba", "bbb" })
        {
            Slices(text);
            Spans(text);
            Words(text);
            GuardedWords(text, false);
            GuardedWords(text, true);
            WordsAndMore(text, false);
            WordsAndMore(text, true);
            GuardedSections(text);
            Tuples((1, "a"), (text?.Length ?? 0, text));
        }
        foreach (int number in Enumerable.Range(-1, 1003))
        {
            Ranges(number);
            Days(number);
            GuardOfTwo(number, false);
            GuardOfTwo(number, true);
            GuardedSections(number);
        }
        foreach (int how in new[] { 0, 1, 2 })
            await AwaitsInHandlers(how);
        foreach (int number in new[] { 0, 1, 2 })
            AlwaysMatches(number);
        foreach (Point point in points.Append(new Named("a", 2)).Append(new Named("b", 2) { Y = 2 }))
        {
            Guards(point);
            Records(point);
            Properties(point);
            Use((point as Named)?.Name);
            foreach (var pair in new[] { (1, 2), (2, 2) })
                NullableTuples(point.Y > 0 ? (point.X, point.Y) : null, pair);
        }
        Guards(null);
        Properties(null);
        Properties(new Named("a", 1) { Y = 1 });
        foreach (bool? left in new bool?[] { null, false, true })
            foreach (bool? right in new bool?[] { null, false, true })
                Logic(left, right);
    }
}
