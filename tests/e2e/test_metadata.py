"""The metadata reader and the names of methods, against System.Reflection.Metadata."""

import collections
import re

import pytest

from harness import LATEST, PROGRAMS, compile_csharp, run, sdk, tool

SHAPES = PROGRAMS / "formats/Shapes.cs"


def ours(mode, *files):
    return run(tool("image_dump"), mode, *files).stdout.split("\n")


def theirs(mode, *files):
    dump = compile_csharp("formats/MetadataDump.cs", "formats/MethodNames.cs")
    return run(*LATEST.command(dump, mode, *files), env={"DOTNET_TieredPGO": 0}).stdout.split("\n")


def check_tables(files):
    found, expected = ours("metadata", *files), theirs("metadata", *files)
    assert next(((a, b) for a, b in zip(found, expected) if a != b), None) is None
    assert len(found) == len(expected) > 100_000


def check_names(files):
    names, opinions = ours("names", *files), theirs("names", *files)
    assert len(names) == len(opinions)
    expected = {row: names[row + int(opinion[1:])] if opinion.startswith("=") else opinion
                for row, opinion in enumerate(opinions) if opinion != "?"}
    assert [(names[row], name) for row, name in expected.items() if names[row] != name][:5] == []
    assert len(expected) > len(names) / 2
    # No name of a lambda, a local function or a state machine is left as the compiler wrote it.
    assert [name for name in names if re.search(r">[bgd]__|>d\b|\.<>c\w*\.<", name)][:5] == []
    return names, opinions


def test_shared_framework(runtime):
    files = sorted(runtime.framework.glob("*.dll"))
    check_tables(files)
    _, opinions = check_names(files)
    assert sum(opinion.startswith("=") for opinion in opinions) > 400


def test_other_compilers():
    files = [sdk().folder / "FSharp/FSharp.Core.dll",
             sdk().folder / "FSharp/FSharp.Compiler.Service.dll",
             sdk().folder / "Roslyn/bincore/Microsoft.CodeAnalysis.VisualBasic.dll"]
    check_tables(files)
    names, _ = check_names(files)
    closures = [name for name in names if re.search(r"@\d+(-\d+)?(<.*>)?\(", name)]
    assert len(closures) > 10_000
    assert not [name for name in names if re.search(r"@\d+(-\d+)?\.Invoke\(", name)]
    assert not [name for name in names if re.search(r"VB\$StateMachine.*MoveNext", name)]
    # Only in an explicit implementation are dots those of a namespace, and a dash is never one.
    assert [name for name in names if "HighPriority.TaskBuilderBase.BindDynamic.Static<" in name]
    assert [name for name in names if re.search(r"_Lambda\$__\d+-\d+\(", name)]
    assert [name for name in names if ",  " in name] == []


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_names_read_as_the_source(optimize):
    names = collections.Counter(ours("names", compile_csharp(SHAPES, optimize=optimize)))
    # A method with a state machine has its name twice: for the stub, and for MoveNext.
    expected = {name: int(count or 1)
                for count, name in re.findall(r"//=(\d?) (.*)", SHAPES.read_text())}
    assert {name: names[name] for name in expected} == expected
    twins = [name for name in names if re.fullmatch(r"Shop\.Cart\.Twin#\d+\.lambda#1\(\)", name)]
    steps = [name for name in names if re.fullmatch(r"Shop\.Cart\.Blocks\.Step(#\d)?\(\)", name)]
    assert (len(twins), len(steps)) == (2, 3)
