"""record when the program, the recorder or the machine is under strain."""

import os
import signal
from pathlib import Path

import pytest

from harness import CLRLENS, Recording, clrlens, record, run, started, wait_until
from harness.subjects import BUSY, ask, puppet, rootless, unnamed, wait_until_saved

# Root may lock any amount until it gives up that right.
NO_LOCKED_MEMORY = ["prlimit", "--memlock=0",
                    *(["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else [])]


def test_server_gc_threads_do_the_collecting(runtime, clock):
    recording = record(puppet("collect=5", "busy=100", runtime=runtime), clock=clock,
                       env={"DOTNET_gcServer": 1, "DOTNET_GCDynamicAdaptationMode": 0})

    collectors = recording.export_folded("--thread", ".NET Server GC")
    collecting = collectors.where(lambda stack: any(frame.endswith("[GC]") for frame in stack))
    assert collecting.total > 0.9 * collectors.total > 0
    assert rootless(collectors).total <= 0.05 * collectors.total
    assert recording.folded.through(BUSY).total == pytest.approx(100, rel=0.2)


def test_2000_threads_at_once(clock):
    recording = record(puppet("idle=2000", "busy=200"), "--wall", clock=clock)

    folded, report = recording.folded, recording.report("--view", "threads", "--event", "wall")
    assert len(report["threads"]) > 2000
    assert report["dropped_events"] == 0
    assert folded.through(BUSY).total == pytest.approx(200, rel=0.15)
    assert unnamed(folded).total <= 0.02 * folded.total


def saved(*options):
    return clrlens("export", "a.clens", "--format", "folded", "-o", "-", *options,
                   status=None).stdout


def test_time_lost_to_a_stopped_recorder_is_not_blamed_on_what_runs_next(clock):
    with started(CLRLENS, "record", "-o", "a.clens", "--clock", clock, "--",
                 *puppet("obey")) as recorder:
        ask(recorder, "busy=20")
        wait_until_saved(Path("a.clens"))
        recorder.send_signal(signal.SIGSTOP)
        ask(recorder, "deep=1000")  # whose samples soon fill any ring
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: "Puppet.Descend" in saved(), "the recorder to catch up")
        ask(recorder, "power=200")
        recorder.communicate()

    folded = Recording(Path("a.clens")).folded
    assert folded.through("System.Numerics.*").total == pytest.approx(200, rel=0.2)
    missed = folded.through("[not sampled]").total
    assert missed > 400
    assert missed + folded.through("Puppet.Descend(*").total == pytest.approx(1000, rel=0.15)


def test_program_ends_while_the_recorder_is_stopped(clock):
    with started(CLRLENS, "record", "-o", "a.clens", "--clock", clock, "--",
                 *puppet("obey", "deep=300")) as recorder:
        status = Path(f"/proc/{ask(recorder, 'pid')}/status")
        ask(recorder, "busy=100")
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.close()
        wait_until(lambda: "zombie" in status.read_text(), "the program to end")
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait() == 0

    assert Recording(Path("a.clens")).folded.through(BUSY).total > 70


def test_stack_overflow_on_another_thread_is_reported_as_ever(runtime, clock):
    recording = record(puppet("busy=100", "aside=overflow", runtime=runtime), clock=clock,
                       status=128 + signal.SIGABRT)

    assert "Stack overflow" in recording.stderr and "at Puppet.Overflow(" in recording.stderr
    assert recording.folded.through(BUSY).total > 70


def test_a_living_thread_that_blocks_signals_keeps_its_time(tmp_path):
    with started(CLRLENS, "record", "-o", "a.clens", "--clock", "timer", "--",
                 *puppet("obey")) as recorder:
        ask(recorder, "deaf=600")
        wait_until(lambda: "[not sampled]" in saved("--thread", "Deaf"), "its time to be saved")
        recorder.communicate()

    folded = Recording(tmp_path / "a.clens").folded
    assert folded.through("[not sampled]").total == pytest.approx(600, rel=0.15)


def without_locked_memory(*options, **how):
    """An outer recorder first uses up what the kernel lets any user lock for samples."""
    return run(CLRLENS, "record", "--clock", "perf", "--quiet", "-o", "outer.clens", "--",
               "env", "-i", *NO_LOCKED_MEMORY, CLRLENS, "record", "-o", "a.clens", *options, "--",
               *puppet("say=ran", "busy=200"), **how)


def test_falls_back_to_timers_without_locked_memory(tmp_path):
    without_locked_memory()

    recording = Recording(tmp_path / "a.clens")
    assert recording.report()["source"] == "timer"
    assert recording.folded.through(BUSY).total == pytest.approx(200, rel=0.15)


def test_asking_for_perf_events_without_locked_memory_names_the_limit():
    result = without_locked_memory("--clock", "perf", status=1)

    assert result.stdout == ""
    assert "ulimit -l" in result.stderr
