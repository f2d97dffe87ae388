// Each statement of Main runs, and none of its lambdas does.
using System;
using System.Linq;

static class Lambdas
{
    static int Keep(Func<int, int> step, int other = 0) => other;

    static void Main()
    {
        Keep( // ran
            x => x + 1); // never
        Keep(x => // ran
            x + 2); // never
        Keep(x => Math.Max( // ran
            x, // never
            3)); // never
        Keep(x => // ran
        {
            return x; // never
        }); // brace
        Keep( // ran
            static (int x) => { Console.WriteLine("é😀"); return x; }); // never
        Keep( // ran
            x => x + 4, Keep(null)); // ran
        Keep(null, // ran
            Keep(x => x + 5)); // ran
        Keep(x => // ran
            x + 6 // never
        ); // ran
        Keep(null, // ran
            Keep(null) switch { 0 => 1, _ => Keep(null) }); // ran
        int[] none = Array.Empty<int>() // ran
            .Where(x => x > 0 && x < Keep(null)) // ran
            .Select(x => // ran
                x + 7) // never
            .Select(x => // ran
            { // never
                try // never
                {
                    switch (x) // never
                    {
                        case 1: return 5; // never
                        case 9: return 7; // never
                    }
                    // never
                    return 0; // never
                }
                catch (FormatException) // never
                {
                    return 1; // never
                } // never
            }).Distinct() // ran
            .OrderBy(x => -x).ToArray(); // ran
#pragma warning disable format
        Keep( // ran
            step: x => x + 8, // never
            other: Keep( // ran
                delegate (int x) { return x; }, // never
                Keep(null) switch { 1 => 1, // beside an arm
                    int.MaxValue => 2, // never
                    0 => Keep(null), // ran
                    < 0 or > 1 => 3 })); // never
        _ = (from x in none // ran
             where x > 0 // ran
             select x + 1).Count(); // ran
        Keep( // ran
            x => x + 9, 'a'); // ran
    }
}
