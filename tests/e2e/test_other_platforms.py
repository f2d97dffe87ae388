"""Microsoft's runtime for musl, natively, and its runtime for arm64, under QEMU.

On an arm64 machine the other tests run that runtime themselves, and these two are left out.
"""

import json
from pathlib import Path

import pytest

from harness import (LATEST, PROGRAMS, RUNTIMES, Folded, Recording, clrlens, compile_csharp, record,
                     run)
from harness.dotnet import ARCH
from harness.foreign import build_for_arm64, emulated, host_for, musl_settings
from harness.subjects import BUSY, other_profiler, rootless, subject, unnamed
from harness.sysroots import arm64_sysroot
from test_record_tiers import DISABLE_OPTIMIZATIONS

MAIN = "Callers.Main(string[])"
REPEAT = "Work.Repeat(double, Action)"
FRAMED = "Callers.Framed(long, long, long, long, long)"
LOOP = "Callers.LongLoop(double)"


def on_musl(program, *arguments):
    return [*musl_settings(), host_for(program, "linux-musl-x64"), *arguments]


def on_arm64(program, *arguments, runtime=LATEST):
    return [*emulated(runtime), host_for(program, "linux-arm64"), *arguments]


def arm64_clrlens(*arguments):
    return run(*emulated(), build_for_arm64(), *arguments)


def record_on_arm64(*arguments, runtime=LATEST, program="Callers"):
    """What the arm64 clrlens records, which this machine's then reads."""
    arm64_clrlens("record", "-o", "a.clens", "--rate", 250, "--",
                  *on_arm64(subject(program), *arguments, runtime=runtime))
    return Recording(Path("a.clens"))


def assert_always_called_by(folded, *chain):
    inside = folded.through(chain[-1])
    assert inside.total >= 20
    assert inside.share(*chain) >= 0.99


def assert_calls_are_counted(command, program):
    command("trace", "--include", "Puppet.Busy*", "-o", "t.clens", "--", *program)
    command("cover", "--counts", "-o", "c.info", "--", *program)

    functions = json.loads(clrlens("report", "t.clens", "--format", "json").stdout)["functions"]
    assert [row["calls"] for row in functions if row["name"] == BUSY] == [3]
    source = subject("Puppet").sources[0]
    line = 1 + next(number for number, text in enumerate(source.read_text().splitlines())
                    if "long Busy(" in text)
    assert f"\nDA:{line},3\n" in Path("c.info").read_text().split(f"{source.name}\n")[1]


class Musl:
    def test_stacks_lead_through_the_c_library(self, clock):
        program = compile_csharp("ports/CLibrary.cs", "Work.cs")
        folded = record(on_musl(program, 400), clock=clock).folded

        for caller, callee in (("CLibrary.Allocate()", "calloc"), ("CLibrary.Parse()", "strtod"),
                               ("CLibrary.Sort()", "CLibrary.Compare(long*, long*)")):
            inside = folded.through(callee)
            assert inside.total >= 20
            assert inside.share("CLibrary.Main(string[])", REPEAT, caller) >= 0.95
        # A search of the stack would find stale frames in the large buffer that strtod has.
        below = {frame for stack in folded.through("strtod").stacks
                 for frame in stack[stack.index("strtod"):]}
        assert not [frame for frame in below if "[runtime]" in frame or frame.startswith("System.")]
        assert rootless(folded).total + unnamed(folded).total <= folded.total * 0.03

    def test_timers_survive_caught_faults(self):
        folded = record(on_musl(subject("Puppet"), "nulls=300", "busy=200"), clock="timer").folded

        assert folded.through(BUSY).total == pytest.approx(200, rel=0.2)

    def test_trace_and_cover(self):
        assert_calls_are_counted(clrlens, on_musl(subject("Puppet"), *["busy=1"] * 3))


class Arm64:
    def test_prologs_and_epilogs(self):
        recording = record_on_arm64("prolog", 1200)

        assert_always_called_by(recording.folded, MAIN, REPEAT, "Callers.CallFramed()", FRAMED)
        assert_always_called_by(recording.folded, FRAMED, "Callers.Same(long)")
        assert rootless(recording.folded).total <= recording.folded.total * 0.03

    @pytest.mark.parametrize("version", [RUNTIMES[8], LATEST], ids=str)
    def test_method_replaced_on_the_stack(self, version):
        folded = record_on_arm64("osr", 800, runtime=version).folded

        assert_always_called_by(folded, MAIN, "Callers.CallLongLoop(double)", LOOP)
        assert_always_called_by(folded, LOOP, "Callers.Leaf(long)")
        assert folded.through(LOOP, LOOP).total == 0

    def test_tiers(self, monkeypatch):
        monkeypatch.setenv("DOTNET_TC_CallCountingDelayMs", "FFFF")
        rows = record_on_arm64("spin", program="Tiers").report("--top", 1000)["functions"]

        kinds = {row["name"]: row["kind"] for row in rows}
        assert (kinds["Tiers.Plain()"], kinds["Tiers.Eager()"]) == ("tier 0", "optimized")

    def test_another_profiler_turns_optimization_off(self, monkeypatch, tmp_path):
        run("aarch64-linux-gnu-gcc", f"--sysroot={arm64_sysroot()}", "-shared", "-fPIC",
            DISABLE_OPTIMIZATIONS, "-o", "libmonitor.so", PROGRAMS / "record/other_profiler.c")
        for name, value in other_profiler(tmp_path / "libmonitor.so").items():
            monkeypatch.setenv(name, str(value))
        rows = record_on_arm64("spin", program="Tiers").report("--top", 1000)["functions"]

        assert [row["kind"] for row in rows if row["name"] == "Tiers.Eager()"] == ["tier 0"]

    def test_signed_return_addresses(self, tmp_path):
        run("aarch64-linux-gnu-gcc", f"--sysroot={arm64_sysroot()}", "-O2", "-shared", "-fPIC",
            "-mbranch-protection=standard", "-o", "libsigned.so",
            PROGRAMS / "ports/signed_returns.c")
        folded = record_on_arm64(tmp_path / "libsigned.so", program="Native").folded

        assert_always_called_by(folded, "run_physics", "simulate")
        assert folded.through("simulate").share("Native.Main(string[])", "Native.CallOut()") >= 0.99

    def test_trace_and_cover(self):
        assert_calls_are_counted(arm64_clrlens, on_arm64(subject("Puppet"), *["busy=1"] * 3))

    def test_reads_what_x64_recorded(self):
        recording = record(LATEST.command(subject("Puppet"), "busy=100"))

        exported = arm64_clrlens("export", recording.path, "--format", "folded", "-o", "-").stdout
        assert Folded.parse(exported) == recording.folded
        assert BUSY in recording.folded.frames

    def test_unit_tests_of_processor_files(self):
        folder = build_for_arm64("unit_code_flow", "unit_machine").parents[1] / "tests/unit"
        for name in ("code_flow", "machine"):
            run(*emulated(), folder / name)


if ARCH == "x64":
    TestMusl, TestArm64 = Musl, Arm64
