// Each switch runs, and takes its arm for 0. A doubtful line may have code beside its arm.
static class Arms
{
    static int Keep(int first = 0, int second = 0, int third = 0) => first;

    static int Member(int number) => number switch
    {
        1 => 5, // never
        0 => 6,
        int.MaxValue or int.MinValue => 7, // never

        > 9 when Keep() > 0 => 8, // never
        _ => 9 // doubtful
    };

    static void Main()
    {
        Member(0);
        Keep(Keep() switch
        {
            < 0 => 1, // never
            int.MaxValue => 2, // never
            0 => 3,
            _ => 4 // doubtful
        });
#pragma warning disable format
        Keep(1,
            Keep() switch { 1 => 1, // doubtful
                            2 => 7, // never
                            0 => 2,
                            _ => 3 }, Keep( // doubtful
                4));
        Keep(Keep() switch { 0 => 1,
                             _ => 3 }, Keep() // doubtful
        );
        Keep(Keep() switch { 1 => 1,
                             _ => 2 },
            Keep() switch { 1 => 3, // doubtful
                            0 => 4,
                            _ => 5 }, Keep() switch { 1 => 6, // doubtful
                                                      _ => 7 });
    }
}
