"""Stacks and threads that a sample from the kernel cannot show by itself."""

import signal
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, Recording, compile_csharp, record, started
from harness.service import attached
from harness.subjects import native_library, other_profiler, subject

MAIN = "Awkward.Main(string[])"
SPIN = "Work.Spin(double)"


def test_handlers_in_a_method_replaced_on_the_stack(runtime, clock):
    folded = record(runtime.command(subject("Awkward"), "handlers"), clock=clock).folded

    assert folded.through(SPIN).total > 150
    assert folded.through(SPIN).share(MAIN, "Awkward.LongLoop()", SPIN) > 0.98


def test_frameless_callers_among_large_frames(runtime, clock):
    folded = record(runtime.command(subject("Awkward"), "large"), clock=clock).folded

    spinning = folded.through(SPIN)
    descent = ("Awkward.Frameless(int)", "Awkward.Large(int)") * 4
    whole = [spinning.through(MAIN, f"Awkward.{side}()", *descent, SPIN).total
             for side in ("Left", "Right")]
    assert spinning.total == pytest.approx(1000, rel=0.15)
    assert min(whole) > spinning.total * 0.25
    # Until the thread has its timer a caller may be missing, but the stack says so.
    marked = spinning.where(lambda stack: {"[unknown]", "[truncated]"} & set(stack)).total
    assert sum(whole) + marked >= spinning.total * 0.99


def test_threads_that_end_within_one_period_are_in_the_total(runtime):
    recording = record(runtime.command(subject("Awkward"), "brief"), clock="perf")

    assert recording.folded.total > float(recording.stdout) * 0.7
    assert recording.folded.through("[not sampled]").total > 100


def test_a_method_with_an_enormous_type_argument_keeps_its_name(runtime):
    recording = record(runtime.command(subject("Awkward"), "generic"))

    spinning = recording.folded.through(SPIN)
    assert spinning.total > 50
    assert spinning.share(MAIN, *["Awkward.Grow<*"] * 14, SPIN) > 0.95
    assert "Dropped" not in recording.stderr


def test_a_library_loaded_while_the_kernel_drops_records_gets_its_names(tmp_path):
    command = LATEST.command(subject("Awkward"), "late", native_library())
    with started(CLRLENS, "record", "-o", "late.clens", "--clock", "perf", "--",
                 *command) as recorder:
        for number in (signal.SIGSTOP, signal.SIGCONT):
            assert recorder.stdout.readline() == "paused\n"
            recorder.send_signal(number)
            print(file=recorder.stdin, flush=True)
        recorder.communicate()

    recording = Recording(tmp_path / "late.clens")
    assert recording.report()["dropped_samples"] > 0
    assert recording.folded.through("run_physics").total > 100


def overtaking(runtime, *arguments):
    """The command, and its environment."""
    program = compile_csharp("record/Overtaking.cs", "record/Loader.cs", "Work.cs",
                             flags=["-main:Overtaking"])
    monitor = native_library("other_profiler.c")
    return runtime.command(program, monitor, *arguments), other_profiler(monitor)


def record_overtaking(runtime, clock, *arguments):
    command, env = overtaking(runtime, *arguments)
    return record(command, "--rate", 500, clock=clock, env=env)


def test_generic_code_from_before_an_attach_keeps_its_name_only_while_it_is_there():
    command, env = overtaking(LATEST, "generic", 6, 250)
    with started(*command, env=env) as target:
        target.stdout.readline()
        with attached(target.pid, "-o", "a.clens"):
            assert int(target.communicate("\n")[0]) > 3, "the other thread seldom got in first"

    spinning = Recording(Path("a.clens")).folded.through(SPIN)
    assert spinning.through("Overtaking.Earlier<double>()").total > 50
    assert spinning.through("[unknown]", "Overtaking.Inside()").stacks
    assert not spinning.through("Overtaking.Earlier*", "Overtaking.Inside()").stacks


def test_code_that_is_told_of_too_late_is_not_taken_for_unloaded_code(runtime):
    recording = record_overtaking(runtime, "timer", "collectible", 8, 250)

    assert int(recording.stdout) > 4, "the other thread seldom got in first"
    for name, other in (("Even", "Odd"), ("Odd", "Even")):
        spinning = recording.export_folded("--thread", name).through(SPIN)
        assert spinning.through("[unknown]").stacks
        assert not spinning.through(f"{other}.Run()").stacks


@pytest.mark.parametrize("clock, life", [("perf", "lasting"), ("timer", "lasting"),
                                         ("perf", "collectible")])
def test_code_that_runs_before_the_runtime_tells_of_it(runtime, clock, life):
    recording = record_overtaking(runtime, clock, life, 20, 12)

    assert int(recording.stdout) > 10, "the other thread seldom got in first"
    for name in ("Even", "Odd"):
        spinning = recording.export_folded("--thread", name).through(SPIN)
        assert spinning.total > 25
        assert spinning.share("Overtaking.Follow(*", f"{name}.Run()", "Overtaking.Inside()") > 0.85
