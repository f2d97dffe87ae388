"""The SDK's C# compiler as a real workload, on generated sources that are the same each time."""

import random
from pathlib import Path
from string import Template

from .cache import cached
from .dotnet import LATEST, sdk
from .process import Word

_FILE = Template("""using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Generated.Part$n;

public record Item(int Id, string Name, decimal Price);

public sealed class Service<T> where T : IComparable<T>
{
    readonly List<Item> items = new();
    readonly Dictionary<string, T> index = new();

    public Part$other.Service<T> Next { get; init; }
$members}
""")

_MEMBERS = [Template(text) for text in ("""
    public decimal Total$n(int floor) => items.Where(item => item.Id % $k > floor)
        .GroupBy(item => item.Name.Length).OrderBy(group => group.Key)
        .Select(group => group.Sum(item => item.Price * $k)).DefaultIfEmpty().Max();
""", """
    public async Task<int> Load$n(IEnumerable<string> keys)
    {
        int found = $k;
        foreach (var key in keys)
        {
            try { await Task.Delay(found); found += index[key].CompareTo(default); }
            catch (KeyNotFoundException error) when (error.Message.Length > $k) { found--; }
        }
        return found;
    }
""", """
    public string Describe$n(object value) => value switch
    {
        Item { Id: > $k, Name: var name } => $$"large {name} {$k:x}",
        int[] and [var first, .., $k] => first.ToString(),
        (int left, string right) when left < $k => right + left,
        T other => other.ToString(),
        _ => nameof(Describe$n),
    };
""", """
    public IEnumerable<(int, T)> Walk$n(Func<T, bool> keep)
    {
        int Scale(int by) => by * $k + items.Count;
        foreach (var (key, value) in index)
            if (keep(value))
                yield return (Scale(key.Length), value);
    }
""", """
    public static long Mix$n(ReadOnlySpan<byte> bytes)
    {
        long hash = $k;
        for (int i = 0; i < bytes.Length; i++)
            hash = (bytes[i] & 1) == 0 ? hash * 31 + bytes[i] : hash ^ (hash >> ($k & 15));
        return hash;
    }
""")]


def generated_source(number: int, files: int) -> str:
    choices = random.Random(number)
    members = "".join(choices.choice(_MEMBERS).substitute(n=n, k=choices.randrange(2, 999))
                      for n in range(30))
    return _FILE.substitute(n=number, other=choices.randrange(files), members=members)


def compiler_workload(output: Path, files: int = 100) -> list[Word]:
    """The command that compiles `files` sources of some 270 lines each into a folder."""
    sources = [generated_source(number, files) for number in range(files)]
    references = [f'-r:"{file}"' for file in LATEST.references()]

    def write(folder: Path) -> None:
        paths = [folder / f"Part{number}.cs" for number in range(files)]
        for path, source in zip(paths, sources):
            path.write_text(source)
        (folder / "inputs.rsp").write_text("\n".join(references + [f'"{p}"' for p in paths]))

    inputs = cached("compiler-input", [sources, references], write) / "inputs.rsp"
    return [sdk().dotnet, sdk().csc, "-nologo", "-noconfig", "-target:library", "-optimize+",
            "-deterministic", "-debug:portable", f"-out:{output / 'Generated.dll'}", f"@{inputs}"]
