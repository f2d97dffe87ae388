// Each method says how many branch outcomes its source spells out, and how many Main takes.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

static class Patterns
{
    record Point(int X, int Y);
    record Line(Point From, Point To, string Label);

    static int sink;

    static void Use(int value) => sink += value;

    static bool Check(int value) => value > sink;

    // branches 1/2
    static void IsProperty(object value)
    {
        if (value is Point { X: > 0, Y: 2 } point)
            Use(point.X);
    }

    // branches 2/2
    static void IsType(object value)
    {
        if (value is int number)
            Use(number);
        else
            Use(2);
    }

    // branches 2/2
    static void IsOneOf(int x)
    {
        if (x is 1 or 5 or (> 10 and < 20) or 700)
            Use(1);
    }

    // branches 1/2
    static void IsNotList(int[] items)
    {
        if (items is not [1, .., var last])
            return;
        Use(last);
    }

    // branches 0/0
    static bool IsAsValue(object value) => value is Line { From.X: 1, Label: "a" or "b" };

    // branches 0/0
    static int IsAlways(int x) => x is > 0 or <= 0 ? sink : -sink;

    // branches 0/4
    static int AlwaysByHand(int x) => x > 0 || x <= 0 ? sink : -sink;

    // branches 0/2
    static int AlwaysByVariable()
    {
        bool wanted = true;
        return wanted ? sink : -sink;
    }

    // branches 0/0
    static bool IsRange(char letter) => letter is >= 'a' and <= 'z';

    // branches 1/2
    static int IsInConditional(Line line) => line is { To: (3, 4), Label.Length: > 0 } ? sink : -sink;

    // branches 2/4
    static void IsAndMore(object value, int x)
    {
        if (value is Point { X: 1, Y: 2 } && Check(x))
            Use(1);
    }

    // branches 2/4
    static void MoreAndIs(object value, int x)
    {
        if (x > 0 && value is Point { X: 1, Y: 2 })
            Use(1);
    }

    // branches 3/6
    static void TwoPatterns(object first, string second)
    {
        if (first is Point { X: 7 } || second is { Length: > 2 } && sink != -1)
            Use(1);
    }

    // branches 2/2
    static void IsInLoop(Stack<object> items)
    {
        while (items.Pop() is Point { X: > 0 })
            Use(1);
    }

    // branches 1/2
    static int? ByHand(int? x) => !x.HasValue ? null : x.GetValueOrDefault() + 1;

    // branches 1/2
    static int? ByHandTheOtherWay(int? x) => x.HasValue ? x.GetValueOrDefault() + 1 : null;

    // branches 1/2
    static void IsNullable(int? x)
    {
        if (x is > 3 and < 9)
            Use(1);
    }

    // branches 2/4
    static int PropertyArms(object value) => value switch
    {
        Point { X: 0, Y: 0 } => 1,
        Point { X: > 0 } point => point.Y,
        Line { From: { X: 1 }, Label: "a" } => 3,
        _ => 4,
    };

    // branches 2/5
    static int ListArms(int[] items) => items switch
    {
        [] => 0,
        [var only] => only,
        [1, .., 9] => 2,
        [_, _, .. var rest] => rest.Length,
        null => -1,
    };

    // branches 2/4
    static int PositionalArms(Point point) => point switch
    {
        (0, 0) => 0,
        (var x, 0) => x,
        (0, var y) => y,
        _ => sink,
    };

    // branches 2/4
    static int TupleArms(int x, string y) => (x, y) switch
    {
        (0, "a") => 0,
        (1, _) => 1,
        (_, "b" or "c") => 2,
        _ => 3,
    };

    // branches 2/3
    static int RelationalArms(double x) => x switch
    {
        < 0 => -1,
        >= 0 and < 10 => 0,
        _ => 1,
    };

    // branches 2/3
    static int GuardedArms(object value) => value switch
    {
        int x when Check(x) => x,
        string text when text.Length > 3 => 2,
        _ => 3,
    };

    // branches 2/5
    static int ConditionalInArm(Point point, int x) => point switch
    {
        { X: 1 } => x > 0 ? sink : -sink,
        { Y: 1 } => 2,
        _ => 3,
    };

    // branches 2/4, optimized 1/3
    static int NestedArms(object value, int x) => value switch
    {
        Point { X: 1 } => x switch { 1 => sink, _ => -sink },
        _ => 3,
    };

    // branches 2/5
    static int ConditionalBeforeSwitch(Point point, int x) => (x > 0 ? point : null) switch
    {
        { X: 1, Y: 2 } => 1,
        { X: 2 } => 2,
        _ => 3,
    };

    // branches 2/4
    static void PatternSections(object value)
    {
        switch (value)
        {
            case Point { X: 0, Y: 0 }: Use(1); break;
            case Point(var x, > 1): Use(x); break;
            case int[] and [1, _]: case null: Use(3); break;
        }
    }

    // branches 2/3
    static void GuardedSections(object value)
    {
        Use(0);
        switch (value)
        {
            case int x when Check(x): Use(1); break;
            case Point { X: 1 } point when point.Y > 0: Use(2); break;
            default: Use(3); break;
        }
    }

    // branches 2/5
    static async Task<int> InAsync(object value)
    {
        await Task.Yield();
        if (value is Point { X: 1, Y: > 0 } point)
            Use(point.X);
        return value switch
        {
            Point { X: 1, Y: 2 } => await Task.FromResult(1),
            Line { Label: "a" } => 2,
            _ => 3,
        };
    }

    // branches 3/8
    static void TwoSwitches(int x, int y)
    {
        Use(x > y ? x : y); // before a switch
        switch (x)
        {
            case 1: Use(1); break;
            case 50: Use(2); break;
        }
        switch (y)
        {
            case 1: Use(3); break;
            case 50: Use(4); break;
        }
    }

    // branches 2/6
    static int TwoSwitchExpressions(Point point, string name) => Math.Max(
        point switch { { X: 1, Y: 5 } => 1, { Y: 2 } => 2, _ => 3 },
        name switch { { Length: 1 } => 4, [_, 'b'] => 5, _ => 6 });

    // branches 2/6
    static int GuardsThatShareTests(Point point, string name) => point switch
    {
        { X: 1 } when Check(point.Y) && name is { Length: 9 } => 1,
        { Y: 2 } when (name?.Length ?? 0) > 8 => 2,
        { X: 1, Y: 2 } => 3,
        _ => 4,
    };

    // branches 1/3
    static void SwitchInTry(object value)
    {
        try
        {
            switch (value)
            {
                case Point { X: 0, Y: 0 }: Use(1); Use(1); break;
                case Line { Label: "b" }: Use(2); Use(2); break;
            }
        }
        finally
        {
            Use(3);
        }
    }

    // branches 1/2
    static void IsOneOfMany(string name)
    {
        if (name is "aaa" or "aab" or "aba" or "abb" or "baa" or "bab" or "bba" or "bbb" or "c")
            Use(1);
    }

    // branches 2/4
    static void IsWithJumpTable(DayOfWeek day, int x)
    {
        if (day is DayOfWeek.Monday or DayOfWeek.Wednesday or DayOfWeek.Friday or DayOfWeek.Sunday && Check(x))
            Use(1);
    }

    // branches 1/2
    static void IsTuple(int x, string name)
    {
        if ((x, name) is (1, { Length: 1 }) or (2, null))
            Use(1);
    }

    // branches 2/4
    static void IsAfterLambda(List<object> items)
    {
        if (items.Find(item => item is Point { X: 1 } || Check(1)) is Point { Y: 2 })
            Use(1);
    }

    // branches 3/6
    static int NullTestThenPattern(object value, Line line) =>
        value is null || line?.From is { X: 1, Y: 9 } ? sink : -sink;

    // branches 1/2
    static bool TwoPatternsAsValue(object first, int second) =>
        first is Point { X: 1, Y: 2 } && second is 1 or 7 or 90;

    // branches 3/4
    static async Task PatternAfterAwait(int[,] cells)
    {
        if (await Task.FromResult<object>(cells) is Array { Rank: 2, Length: > 0 })
            foreach (int cell in cells)
                await Task.Yield();
    }

    // branches 0/2
    static string Joined(object first, Point second) => sink > 0 ? "a" + first : "b" + second.GetType();

    // branches 0/2
    static string OrNothing(bool wanted, int number) => wanted ? number.ToString() : default;

    // branches 2/2
    static void Grid(int[,] cells)
    {
        foreach (int cell in cells)
            Use(cell);
    }

    // branches 0/0
    static async Task Main()
    {
        Point point = new(1, 2);
        Line line = new(point, new(3, 4), "a");
        IsProperty(point);
        IsType(1);
        IsType("");
        IsOneOf(5);
        IsOneOf(6);
        IsNotList([1, 2]);
        IsAsValue(line);
        IsRange('b');
        IsInConditional(line);
        IsAndMore(point, 1000);
        MoreAndIs(point, 1);
        TwoPatterns(point, "long");
        IsInLoop(new([line, point]));
        IsNullable(4);
        ByHand(ByHandTheOtherWay(4));
        PropertyArms(point);
        PropertyArms(line);
        ListArms([7]);
        ListArms([1, 2, 3]);
        PositionalArms(new(4, 0));
        PositionalArms(point);
        TupleArms(0, "c");
        TupleArms(1, "c");
        RelationalArms(-1);
        RelationalArms(5);
        GuardedArms(1000);
        GuardedArms("a");
        ConditionalInArm(point, 1);
        NestedArms(point, 1);
        ConditionalBeforeSwitch(point, 1);
        PatternSections(point);
        PatternSections(line);
        GuardedSections(point);
        GuardedSections(-1);
        await InAsync(point);
        TwoSwitches(3, 50);
        TwoSwitchExpressions(point, "ab");
        GuardsThatShareTests(point, "a");
        SwitchInTry(line);
        IsOneOfMany("bab");
        IsWithJumpTable(DayOfWeek.Friday, 0);
        IsTuple(1, "a");
        IsAfterLambda([point]);
        NullTestThenPattern(point, line);
        TwoPatternsAsValue(point, 7);
        await PatternAfterAwait(new int[1, 2]);
        Grid(new int[2, 2]);
        Console.WriteLine(sink);
    }
}
