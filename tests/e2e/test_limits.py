"""The limits in docs/limits.md, each tried under a cap on memory and CPU time."""

import os
import re
import struct
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, Recording, compile_csharp, run
from harness.described import described, row, sample
from symbol_support import build_native

MEMORY_MB = 512
DEEPEST_STACK = 65536
CROWD = 12_000


def capped(*arguments, seconds=20, files=None, **options):
    """A program that clrlens starts has the same caps."""
    # AddressSanitizer maps terabytes, and so has a cap of its own.
    caps = [] if b"__asan_init" in CLRLENS.read_bytes() else [f"--data={MEMORY_MB << 20}"]
    return run("prlimit", f"--cpu={seconds}", *caps, *([f"--nofile={files}:"] if files else []),
               CLRLENS, *arguments, env={"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * MEMORY_MB}"},
               **options)


def capped_record(command, *options):
    capped("record", *options, "-o", "run.clens", "--", *command)
    return Recording(Path("run.clens")).folded


def generated(name, text, *more):
    Path(f"{name}.cs").write_text(text)
    return compile_csharp(Path(f"{name}.cs").resolve(), *more)


def extremes(*words):
    return LATEST.command(compile_csharp("Extremes.cs", "Work.cs"), *words)


def crowd():
    """A class with a local function in each of its methods, as source generators write them."""
    steps = "\n".join(f"static int Step{number}() {{ int Inner() => 1; return Inner(); }}"
                      for number in range(CROWD))
    return generated("Crowd", """class Crowd
{
    static System.Func<int> Twin(int a) => () => 1;
    static System.Func<int> Twin(long a) => () => 2;
    static System.Collections.Generic.IEnumerable<int> Count(int a) { yield return a; }

    static void Main()
    {
        foreach (int number in Count(Step7() + Twin(1)() + Twin(1L)())) { }
        { void Same() { } Same(); }
        { void Same() { } Same(); }
        async void Wait() => await System.Threading.Tasks.Task.CompletedTask;
        Wait();
    }
""" + steps + "}")


@pytest.mark.parametrize("distinct", [2, DEEPEST_STACK])
def test_the_deepest_stack_fits_every_output(distinct):
    stack = [f"Step{depth % distinct}()" for depth in range(DEEPEST_STACK - 1)] + ["Leaf()"]
    path = described(sample(*stack)).path

    assert capped("export", path, "--format", "folded").stdout == ";".join(stack) + " 1\n"
    for form in ("html", "pprof", "speedscope", "firefox"):
        capped("export", path, "--format", form, "-o", "out")
    for form in ("text", "json", "csv"):
        for view in ("functions", "tree", "callers"):
            assert "Leaf()" in capped("report", path, "--view", view, "--format", form).stdout
    for form in ("text", "html"):
        capped("diff", path, path, "--format", form, "-o", "out")


def test_a_chunk_that_would_expand_to_a_terabyte_is_refused():
    header = described(sample("Main()")).path.read_bytes()[:12]
    frame = b"\x28\xb5\x2f\xfd\xc0\x00" + struct.pack("<Q", 1 << 40) + b"\x01\0\0"
    Path("huge.clens").write_bytes(header + struct.pack("<Ii", len(frame), ~len(frame)) + frame)

    assert "expands more than 256 times" in capped("report", "huge.clens", status=1).stderr


def test_json_nested_a_million_deep_is_refused():
    Path("deep.json").write_text("[" * 1_000_000)

    assert "depth" in capped("cover", "--merge-with", "deep.json", status=1).stderr


def test_a_type_nested_past_the_limit_keeps_its_method_a_name():
    program = generated("Nested", f"""class Box<T> {{ }}
class Nested
{{
    static long Take({"Box<" * 200}int{">" * 200} box) => Work.Spin(50) + 1;
    static void Main() => Take(null);
}}""", "Work.cs")

    [name] = [frame for frame in capped_record(LATEST.command(program)).frames if "Take" in frame]
    assert name.startswith("Nested.Take(" + "Box<" * 64) and "Box<" * 65 not in name


@pytest.mark.parametrize("depth, whole", [(10_000, True), (100_000, False)])
def test_a_stack_past_a_mebibyte_is_marked(depth, whole, clock):
    spinning = capped_record(extremes("descend", depth), "--clock", clock).through("Work.Spin(*")

    assert spinning.total > 0
    assert (spinning.share("[truncated]") < 0.5) == whole
    # The kernel's shorter copies come first, for as long as the recorder takes to ask for a timer.
    assert spinning.share(*["Extremes.Descend(int)"] * 5000) > (0.5 if whole else 0)


def test_type_arguments_nested_past_the_limit_are_not_named():
    frames = capped_record(extremes("nest", 40)).frames

    assert f"Extremes.Nest<{'Box<' * 15}int{'>' * 15}>(int)" in frames
    assert max(frame.count("Box<") for frame in frames) <= 16


def test_names_with_many_arguments_or_letters_are_cut():
    def generic(name, count):
        parameters = ", ".join(f"T{number}" for number in range(count))
        return f"static long {name}<{parameters}>() => Work.Spin(50) + 1;"

    long = "L" * 1000
    program = generated("Wide", f"""class {long} {{ }}
class Wide
{{
    {generic("Most", 32)}
    {generic("More", 33)}
    static long Long({", ".join(f"{long} p{number} = null" for number in range(20))}) =>
        Work.Spin(50) + 1;
    static void Main() => _ = Most<{"int, " * 31}int>() + More<{"int, " * 32}int>() + Long();
}}""", "Work.cs")
    frames = capped_record(LATEST.command(program)).frames

    assert f"Wide.Most<{'int, ' * 31}int>()" in frames
    assert f"Wide.More<{'int, ' * 32}T32>()" in frames
    assert [len(frame) for frame in frames if frame.startswith("Wide.Long(")] == [16384]


def test_an_assembly_with_too_many_sections_or_rows_is_not_read():
    image = compile_csharp("Hello.cs").path.read_bytes()
    sections = image.index(b"PE\0\0") + 6
    [tables] = struct.unpack_from("<I", image, image.index(b"#~\0") - 8)
    for place, value, words in [(sections, struct.pack("<H", 97), "PE header"),
                                (image.index(b"BSJB") + tables + 24, struct.pack("<I", 1 << 24),
                                 "metadata")]:
        Path("Huge.dll").write_bytes(image[:place] + value + image[place + len(value):])

        result = capped("symbols", "create", "Huge.dll", "-o", "store", status=1)
        assert f"its {words} is not valid" in result.stderr


def test_unwind_data_with_an_absurd_register_is_given_up():
    steps = "value = value * value + i;" * 300
    library = build_native(Path("damaged"), source=f"""long crunch(int count) {{
        __asm__(".cfi_undefined 12000000");
        volatile long value = count;
        for (int i = 0; i < count / 300; i++) {{ {steps} }}
        return value; }}""")
    command = LATEST.command(compile_csharp("NativeLines.cs", "Work.cs"), library.resolve())
    capped("record", "-o", "run.clens", "--", *command, seconds=3)

    assert Recording(Path("run.clens")).folded.through("crunch").total > 200


def test_a_source_file_past_the_limit_is_not_shown():
    recording = described(row("function", name="Main()", file="Huge.cs", line=1, hash="MD5:00"),
                          sample("Main()"))
    Path("Huge.cs").touch()
    os.truncate("Huge.cs", (256 << 20) + 1)

    text = capped("report", recording.path, "--view", "lines", "--function", "Main").stdout
    assert "Huge.cs is larger than 256 MiB" in text


def test_a_statement_past_the_limit_is_not_covered():
    program = generated("Tall", "".join(f"System.Console.Write({chr(10) * gap}1);\n"
                                        for gap in (100_000, 99_999)))
    capped("cover", "--format", "lcov", "-o", "lcov", "--", *LATEST.command(program))

    lines = re.findall(r"^DA:(\d+),1$", Path("lcov").read_text(), re.MULTILINE)
    assert min(map(int, lines)) == 100_002


def test_thousands_of_local_functions_in_one_class_are_named_quickly():
    capped("cover", "--format", "lcov", "-o", "lcov", "--", *LATEST.command(crowd()), seconds=4)

    assert set(re.findall(r"^FNDA:\d+,(.*)", Path("lcov").read_text(), re.MULTILINE)) >= {
        "Crowd.Step7.Inner()", "Crowd.Twin#0.lambda#1()", "Crowd.Twin#1.lambda#1()",
        "Crowd.Count(int)", "Crowd.Main.Same#1()", "Crowd.Main.Same#2()", "Crowd.Main.Wait()"}


def test_thousands_of_overloads_are_named_quickly():
    start = ("class Item { } namespace A { class Item { } } class Twins { static void Main() { }"
             " static int Get(Item i) => 1; static int Get(A.Item i) => 2;")
    program = generated("Twins", start + "".join(
        f"struct S{number} {{ }} static System.Collections.IEnumerable Get(S{number} s)"
        " { int Inner() => 1; yield return Inner(); }\n" for number in range(CROWD // 2)) + "}")
    capped("cover", "--format", "lcov", "-o", "lcov", "--", *LATEST.command(program), seconds=2)

    names = set(re.findall(r"^FNDA:\d+,(Twins.Get.*)", Path("lcov").read_text(), re.MULTILINE))
    assert len(names) == CROWD + 2
    assert names >= {"Twins.Get(Twins.S4321)", "Twins.Get#4.Inner()", "Twins.Get(A.Item)"}


def test_methods_past_a_million_run_untraced():
    result = capped("trace", "--include", "*", "-o", "t.clens", "--",
                    *extremes("load", 2**19 // CROWD + 1, crowd()))

    assert result.stdout == "done\n" and "too many methods are traced already" in result.stderr


def test_assemblies_past_the_limit_are_an_error_at_the_end():
    result = capped("trace", "--include", "*", "-o", "t.clens", "--",
                    *extremes("load", 4096, compile_csharp("Hello.cs")), status=1, files=1024)

    assert result.stdout == "done\n" and "more than 4096 modules" in result.stderr


def test_classes_nested_past_the_limit_lose_the_outer_ones():
    path = [f"C{depth}" for depth in range(40)]
    program = generated("Dolls", "".join(f"class {name} {{" for name in path)
                        + "static void Main() { }" + "}" * len(path))
    capped("cover", "--format", "lcov", "-o", "lcov", "--", *LATEST.command(program))

    assert f"FNDA:1,{'.'.join(path[-32:])}.Main()\n" in Path("lcov").read_text()
