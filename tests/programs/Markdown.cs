// Renders a generated document again and again with Markdig, which allocates all the while.
// Usage: Markdown TIMES
using System;
using System.Linq;
using Markdig;

var document = string.Concat(Enumerable.Range(0, 200).Select(n => $"""
    ## Part {n}

    Some *light* and **heavy** text, `code({n})`, a [link](part{n}.md) and a note[^{n}].

    | Name | Count |
    |---|--:|
    | ~~old~~ | {n * 7} |

    - [x] one
      > quoted &amp; nested
    1. two

    [^{n}]: The note.


    """));
var pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
Console.WriteLine(Enumerable.Range(0, int.Parse(args[0]))
    .Sum(_ => (long)Markdown.ToHtml(document, pipeline).Length));
