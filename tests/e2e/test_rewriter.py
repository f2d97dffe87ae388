"""Rewritten code means what the original did, and keeps its lines."""

import functools
import re

import pytest

from harness import (LATEST, PROGRAMS, ROOT, RUNTIMES, cached, clrlens, compile_csharp,
                     compiler_workload, run, sdk, tool)
from instrumented import MODES, Covered, Traced, lines_marked, scenes, unusual

each_mode = pytest.mark.parametrize("mode", MODES)
each_build = pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])

# Without the usual wait, hot methods reach their last tier within the test.
EAGER_TIERS = {"DOTNET_TC_BackgroundWorkerTimeoutMs": 0, "DOTNET_TC_CallCountingDelayMs": 0}


def instrumented(mode, command, **options):
    return clrlens(*MODES[mode], "--quiet", "--", *command, **options)


def test_every_body_of_the_frameworks_and_compilers_survives():
    folders = [*(runtime.framework for runtime in RUNTIMES.values()), LATEST.aspnet_framework,
               sdk().csc.parent, sdk().folder / "FSharp"]
    files = [file for folder in folders for file in folder.glob("*.dll")]
    expected = run(*LATEST.command(compile_csharp("cover/Opcodes.cs"), *files)).stdout.split()[-1]
    assert int(run(tool("il_round_trip"), *files).stdout) == int(expected) > 400_000


def test_the_opcode_table_is_the_runtimes():
    operands = {"InlineNone": "NONE", "InlineVar": "U16", "InlineI": "I32", "InlineI8": "I64",
                "ShortInlineR": "F32", "InlineR": "F64", "ShortInlineVar": "U8",
                "ShortInlineI": "I8", "ShortInlineBrTarget": "SHORT_TARGET",
                "InlineBrTarget": "TARGET", "InlineSwitch": "TARGETS"}
    flows = {"Branch": {"JUMP", "LEAVE"}, "Cond_Branch": {"CONDITION"}, "Return": {"END"},
             "Throw": {"END"}, "Meta": {"PREFIX"}, "Call": {"MAY_THROW"}}
    ours = {name: (int(number, 16), operand, flow) for number, name, operand, flow in re.findall(
        r'OPCODE\(\w+, (0x\w+), "(\S+)", (\w+), (\w+)\)',
        (ROOT / "src/il/opcodes.def").read_text())}
    table = run(*LATEST.command(compile_csharp("cover/Opcodes.cs"))).stdout.splitlines()[:-1]
    for number, name, operand, flow in map(str.split, table):
        expected = "U8" if name == "unaligned." else operands.get(operand, "TOKEN")
        assert ours[name][:2] == (int(number), expected)
        assert ours.pop(name)[2] in ({"END"} if name == "jmp" else
                                     flows.get(flow, {"NEXT", "MAY_THROW"}))
    assert list(ours) == ["no."]  # in the standard, though not in System.Reflection.Emit


@functools.cache
def plain_lines(runtime, optimize):
    program = compile_csharp("cover/Lines.cs", optimize=optimize)
    return run(*runtime.command(program), env=EAGER_TIERS).stdout


@each_mode
@each_build
def test_stack_traces_keep_their_lines(runtime, optimize, mode):
    program = compile_csharp("cover/Lines.cs", optimize=optimize)
    expected = plain_lines(runtime, optimize)
    assert len(re.findall(r"Fail:19 \w+:\d+", expected)) == 11
    assert instrumented(mode, runtime.command(program), env=EAGER_TIERS).stdout == expected


@each_mode
def test_a_line_in_optimized_code_is_the_plain_runs_or_the_exact_one(runtime, mode):
    command = runtime.command(compile_csharp("cover/Optimized.cs"))
    environment = {"DOTNET_TieredCompilation": 0}
    plain = run(*command, env=environment).stdout.split()
    found = instrumented(mode, command, env=environment).stdout.split()
    for line, before, exact in zip(found, plain, lines_marked("Optimized.cs", "fault"),
                                   strict=True):
        assert line in (before, str(exact))


def observer_environment():
    sources = [PROGRAMS / "cover/map_observer.c", ROOT / "src/agent/com.c"]
    headers = [*(ROOT / "src/agent").glob("*.h"), ROOT / "src/wire/roles.h"]
    folder = cached("map-observer", sources + sorted(headers), lambda folder: run(
        "cc", "-shared", "-fPIC", "-I", ROOT / "src", *sources, "-o", folder / "observer.so"))
    class_id = re.search(r'SAMPLER_CLASS_ID "(.*)"', headers[-1].read_text())[1]
    return {"CORECLR_ENABLE_NOTIFICATION_PROFILERS": 1,
            "CORECLR_NOTIFICATION_PROFILERS": f"{folder / 'observer.so'}={class_id};"}


@each_build
def test_the_runtimes_map_keeps_its_lines(runtime, optimize):
    command = runtime.command(compile_csharp("cover/Lines.cs", optimize=optimize))
    environment = observer_environment()
    covered = Covered(command, env=environment)
    points = {method["token"]: method["points"] for method in covered.methods.values()}

    def lines(result):
        found = set()
        for token, offset in re.findall(r"^map (\d+) (\d+)$", result.stderr, re.M):
            before = [point for point in points.get(int(token), []) if point[1] <= int(offset)]
            found |= {(int(token), point[2]) for point in before[-1:]}
        return found

    expected = lines(run(*command, env=environment))
    assert len(expected) > 60
    source = (PROGRAMS / "cover/Lines.cs").read_text().splitlines()
    if not optimize:
        brace = source.index("    static void Brace()") + 2
        assert (covered.methods["Lines.Brace()"]["token"], brace) in expected
    for mode in MODES:
        found = lines(instrumented(mode, command, env=environment))
        assert found >= expected
        # In a release build some closing braces have no machine code until they get a probe.
        assert {source[line - 1].strip() for _,
                line in found - expected} <= ({"}"} if optimize else set())


@each_mode
def test_byrefs_stackalloc_and_generics_behave_as_before(runtime, mode):
    command = runtime.command(scenes(), "shapes")
    assert instrumented(mode, command, env=EAGER_TIERS).stdout == "1 650002 1.5 1 1.5\n"


@each_mode
def test_tail_calls_jumps_faults_and_prefixes_behave_as_before(runtime, mode):
    result = instrumented(mode, runtime.command(unusual()))
    assert result.stdout.split() == ["0", "1", "2", "42", "7"]


@each_mode
def test_the_collector_can_stop_a_loop_of_probes(runtime, mode):
    instrumented(mode, runtime.command(scenes(), "collect"), timeout=100)


def test_the_compiler_emits_the_same_bytes_with_every_method_traced(tmp_path):
    command = compiler_workload(tmp_path, files=2)
    outputs = [tmp_path / "Generated.dll", tmp_path / "Generated.pdb"]
    run(*command)
    expected = [file.read_bytes() for file in outputs]
    for file in outputs:
        file.unlink()
    traced = Traced(command, "--include", "[Microsoft.CodeAnalysis*]*,[csc]*")
    assert [file.read_bytes() for file in outputs] == expected
    assert "not rewritten" not in traced.result.stderr
    assert len(traced.calls) > 10_000


@pytest.mark.parametrize("mode, probe", [("hits", "stind.i1"), ("trace", "fault")])
def test_show_il_prints_both_bodies_with_the_map_and_source(mode, probe):
    result = clrlens(*MODES[mode], "--show-il", "Scenes.Tiny", "--",
                     *LATEST.command(scenes(), "loop", 1))
    before, after = result.stderr.split("  after")
    assert before.startswith("Scenes.Tiny(int) in Scenes")
    assert "IL_0000: ldarg.0" in before and probe not in before and probe in after
    for part in (before, after):
        assert re.search(r"// Scenes.cs:\d+  static int Tiny\(int x\) => x \+ 1;", part)
    moves = re.findall(r"IL_(\w{4}) -> IL_(\w{4})", after)
    assert [old for old, _ in moves] == re.findall(r"IL_(\w{4}):", before)
    assert moves[0] == ("0000", "0000") and int(moves[1][1], 16) > 10
