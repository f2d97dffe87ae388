"""Threads, libraries and assemblies that come and go."""

import ctypes
import json
import os
import shutil
import signal
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import (CLRLENS, LATEST, Folded, Recording, clrlens, compile_csharp, record, started,
                     wait_until)
from harness.service import private_memory
from harness.subjects import ask, native_library, plugin, subject


@pytest.mark.parametrize("scene", ["between-ticks", "native"])
def test_threads_that_no_timer_finds_are_in_the_total(scene, runtime):
    recording = record(runtime.command(subject("Churn"), scene, native_library()), clock="timer")

    assert recording.folded.total == pytest.approx(float(recording.stdout), rel=0.12)
    assert recording.folded.through("[not sampled]").total > 100


def test_following_threads_stays_cheap_in_a_crowd():
    recording = record(LATEST.command(subject("Churn"), "crowd"), clock="timer")

    agents_share, cpu_time = map(float, recording.stdout.split())
    assert agents_share < 0.015
    assert recording.folded.total == pytest.approx(cpu_time, rel=0.25)


def test_libraries_that_take_turns_at_one_address(clock):
    first, second = native_library(), native_library("native.cpp", "-Dphysics=optical")

    recording = record(LATEST.command(subject("Churn"), "swap", first, second), clock=clock)

    assert int(recording.stdout.split()[0]) > 20, "the two seldom shared an address"
    for user, own, other in (("Churn.UseFirst(*", "physics::*", "optical::*"),
                             ("Churn.UseSecond(*", "optical::*", "physics::*")):
        assert recording.folded.through(user).through(own).total > 200
        assert not recording.folded.through(user).through(other).stacks


def test_a_library_that_steps_aside_once_gets_no_samples_of_its_stand_in(tmp_path):
    copies = [shutil.copy(native_library(), tmp_path / f"lib{n}.so") for n in range(12)]
    stand_in = native_library("native.cpp", "-Dphysics=optical")

    recording = record(LATEST.command(subject("Churn"), "stand-in", stand_in, *copies),
                       clock="timer")

    assert int(recording.stdout.split()[0]) > 6, "the two seldom shared an address"
    assert not recording.folded.through("Churn.UseSecond(*").through("physics::*").stacks
    assert recording.folded.through("Churn.UseFirst(*").through("physics::*").total > 300


@contextmanager
def agents_thread_stopped(pid):
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    [thread] = [int(name.parent.name) for name in Path(f"/proc/{pid}/task").glob("*/comm")
                if name.read_text() == "clrlens agent\n"]
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, thread, None, None) == ptrace(interrupt, thread, None, None) == 0
    os.waitpid(thread, any_thread)
    try:
        yield
    finally:
        ptrace(detach, thread, None, None)


@contextmanager
def process_stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_library_that_is_replaced_unseen(clock):
    """Either the agent cannot look, or the kernel has no room for the news."""
    command = LATEST.command(subject("Churn"), "replace", native_library(),
                             native_library("native.cpp", "-Dphysics=optical"),
                             1400 if clock == "perf" else 0)
    processor = min(os.sched_getaffinity(0))  # each has a queue of its own
    with started(CLRLENS, "record", "-o", "run.clens", "--clock", clock, "--rate", 4000, "--",
                 "taskset", "-c", processor, *command) as recorder:
        pid = int(recorder.stdout.readline())
        with process_stopped(recorder.pid) if clock == "perf" else agents_thread_stopped(pid):
            print(file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == "True\n", "the two did not share an address"
        recorder.communicate()

    folded = Recording(Path("run.clens")).folded
    assert not folded.through("Churn.UseSecond(*").through("physics::*").stacks
    assert folded.through("Churn.UseSecond(*").through("optical::*").total > 100
    assert folded.through("Churn.UseFirst(*").through("physics::*").total > 100


@pytest.mark.parametrize("kind, old", [("dynamic", "Old()"), ("collectible", "Emitted.Old()")])
def test_code_whose_unloading_was_dropped_gets_no_more_samples(kind, old):
    program = compile_csharp("record/Unheard.cs", "record/Loader.cs", "Work.cs",
                             flags=["-main:Unheard"])
    with started(CLRLENS, "record", "-o", "run.clens", "--clock", "timer", "--",
                 *LATEST.command(program, kind, native_library())) as recorder:
        recorder.stdout.readline()
        with process_stopped(recorder.pid):
            print(file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == "True\n", "the two did not share an address"
        recorder.communicate("\n")

    folded = Recording(Path("run.clens")).folded
    assert folded.through("Unheard.Beforehand()").through(old).total > 50
    afterwards = folded.through("Unheard.Afterwards()")
    assert afterwards.total > 50 and not afterwards.through(old).stacks


def test_unloaded_assemblies_do_not_pile_up_in_the_recorder(clock):
    command = LATEST.command(subject("Churn"), "scripts", plugin(1))
    with started(CLRLENS, "record", "-o", "run.clens", "--clock", clock, "--", *command,
                 env={"ASAN_OPTIONS": "quarantine_size_mb=1"}) as recorder:
        memory = []
        for _ in range(40):
            ask(recorder, "run")
            memory.append(private_memory(recorder.pid))
        recorder.communicate()

    assert recorder.returncode == 0
    assert min(memory[-10:]) < memory[0] + 100e6, "the assemblies come to 300 MB"
    listed = clrlens("images", "run.clens", "--format", "json").stdout
    modules = Counter(module["name"] for module in json.loads(listed)["modules"])
    assert modules["System.Private.Xml.dll"] == 41
    assert modules["System.Web.HttpUtility.dll"] == 2, "once as usual, and once collectible"
    spinning = Recording(Path("run.clens")).folded.through("Work.Spin(double)")
    assert spinning.total > 800
    assert spinning.share("Churn.RunScripts(*", "Plugin.Run(*", "Plugin.Old(*") == 1


def test_unloaded_assemblies_leave_a_continuous_recording(runtime, clock):
    def files():
        return sorted(Path("series").glob("*.clens"), key=lambda path: path.stat().st_mtime_ns)

    command = runtime.command(subject("Churn"), "scripts", plugin(1))
    with started(CLRLENS, "record", "--every", "100ms", "-o", "series", "--clock", clock, "--",
                 *command, env={"ASAN_OPTIONS": "quarantine_size_mb=1"}) as recorder:
        memory = []
        for _ in range(12):
            ask(recorder, "run")
            wanted = len(files()) + 2
            wait_until(lambda: len(files()) >= wanted, "new files")
            memory.append(private_memory(recorder.pid))
        recorder.communicate()

    assert recorder.returncode == 0
    assert min(memory[-3:]) < max(memory[:3]) + 20e6
    # Some files hold no sample, and the first may be from before the runtime started.
    listed = [clrlens("images", path, "--format", "json", status=None).stdout for path in files()]
    assert max(text.count("System.Private.Xml.dll") for text in listed) < 8
    assert "System.Private.CoreLib.dll" in listed[-1]
    spinning = Folded.parse("".join(
        clrlens("export", path, "--format", "folded", "-o", "-", status=None).stdout
        for path in files())).through("Work.Spin(double)")
    assert spinning.total > 250
    assert spinning.share("Churn.RunScripts(*", "Plugin.Run(Action)", "Plugin.Old(Action)") == 1
