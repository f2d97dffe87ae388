// Spends its time in the F# core library's maps.
using Microsoft.FSharp.Collections;

Work.Repeat(400, () =>
{
    var words = MapModule.Empty<string, int>();
    for (int i = 0; i < 2000; i++)
        words = words.Add((i * 7919 % 2003).ToString(), i);
    Work.Sink = words.Count;
});
