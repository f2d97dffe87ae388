"""The limits in docs/limits.md, each tried under a cap on memory and CPU time."""

import struct
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, compile_csharp, record, run
from harness.described import described, sample

MEMORY_MB = 512
DEEPEST_STACK = 65536


def capped(*arguments, **options):
    # AddressSanitizer reserves terabytes of addresses, and so has a cap of its own.
    memory = [] if b"__asan_init" in CLRLENS.read_bytes() else [f"--as={MEMORY_MB << 20}"]
    return run("prlimit", "--cpu=20", *memory, CLRLENS, *arguments,
               env={"ASAN_OPTIONS": f"hard_rss_limit_mb={2 * MEMORY_MB}"}, **options)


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
    Path("Nested.cs").write_text(f"""class Box<T> {{ }}
class Nested
{{
    static long Take({"Box<" * 200}int{">" * 200} box) => Work.Spin(50) + 1;
    static void Main() => Take(null);
}}""")
    recording = record(LATEST.command(compile_csharp(Path("Nested.cs").resolve(), "Work.cs")))

    folded = capped("export", recording.path, "--format", "folded").stdout
    assert "Nested.Take(" + "Box<" * 60 in folded and "Box<" * 70 not in folded
