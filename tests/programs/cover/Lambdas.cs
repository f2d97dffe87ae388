// Each statement of Main runs, and none of its lambdas does.
using System;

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
    }
}
