"""record with the server GC, thousands of threads, and no memory to lock."""

import os

import pytest

from harness import CLRLENS, Recording, record, run
from harness.subjects import BUSY, puppet, rootless, unnamed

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
