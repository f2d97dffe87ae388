"""An attach must not harm a program that unloads code or is short of resources, whatever happens to
clrlens meanwhile."""

import contextlib
import os
import resource
import signal
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, Recording, clrlens, compile_csharp, started, wait_until
from harness.attaching import check_computation, program, refusal
from harness.process import TIMEOUT
from harness.service import agent_traces, stage, thread_names
from harness.subjects import native_library, other_profiler

OUTPUT = Path("a.clens")
MONITOR_ASSEMBLY_LOADS = 0x8


def unloading_program(runtime=LATEST):
    return runtime.command(compile_csharp("service/Unloading.cs"))


def test_attach_while_code_is_being_unloaded(runtime):
    """Unless unloading is held back, one attach in twenty or so crashes the runtime."""
    with stage(unloading_program(runtime)) as target:
        for events in [[], [], [], ["--alloc"]] * 10:
            clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms", *events)


def test_attach_waits_for_an_unloading_that_is_under_way(runtime):
    staller = native_library("other_profiler.c", f"-DEXTRA_EVENTS={MONITOR_ASSEMBLY_LOADS}")
    with stage(unloading_program(runtime), env=other_profiler(staller)) as target:
        for _ in range(5):
            clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")


@pytest.mark.parametrize("past", ["plain", "collectible"])
def test_attach_to_a_program_whose_finalizer_is_stuck(runtime, past):
    with stage([*unloading_program(runtime), past, "stuck"]) as target:
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "200ms", "--wall")
    assert Recording(OUTPUT).export_folded("--event", "wall").through("Unloading.Stuck.*").total


@pytest.mark.parametrize("finalizer", ["idle", "busy"])
def test_attach_to_a_program_that_has_unloaded_code(runtime, finalizer):
    with stage([*unloading_program(runtime), "unloaded", finalizer]) as target:
        for _ in range(2):
            clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")


def test_a_finalizer_that_may_be_stuck_in_an_unloading_is_not_risked():
    with stage([*unloading_program(), "unloaded", "stuck"]) as target:
        assert "its finalizer thread is stuck" in refusal(target.pid)
        wait_until(lambda: not agent_traces(target.pid), "the agent to go idle")


def test_a_program_near_its_limit_of_open_files_is_left_unharmed():
    with stage(program()) as target:
        target.play("Throw 1")  # so that it has opened its input
        soft, hard = resource.prlimit(target.pid, resource.RLIMIT_NOFILE)
        used = {int(name) for name in os.listdir(f"/proc/{target.pid}/fd")}
        free = sorted(set(range(len(used) + 20)) - used)
        for spare in range(4, 9):
            resource.prlimit(target.pid, resource.RLIMIT_NOFILE, (free[spare], hard))
            assert "too few file descriptors" in refusal(target.pid)
        resource.prlimit(target.pid, resource.RLIMIT_NOFILE, (soft, hard))
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")


@pytest.mark.parametrize("spare", [0, 1, 2])
def test_a_program_near_its_limit_of_threads_is_left_unharmed(spare):
    with stage(program(), env={"LD_PRELOAD": native_library("thread_limit.c"),
                               "DOTNET_TieredCompilation": 0}) as target:
        target.play("Throw 1")  # so that the console has its threads
        Path("threads").write_text(str(len(thread_names(target.pid)) + spare))
        assert "cannot start more threads" in refusal(target.pid)
        Path("threads").unlink()
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")


def signal_at(files, number):
    """Has clrlens send itself a signal once it has handed the agent this many files."""
    return {"LD_PRELOAD": native_library("signal_in_attach.c"), "FILES": files,
            "SIGNAL": int(number), "ASAN_OPTIONS": "verify_asan_link_order=0"}


# The files are two connections to the runtime, and then the list of code to describe.
@pytest.mark.parametrize("files", [1, 2, 3])
def test_a_killed_recorder_leaves_no_session_behind(runtime, files):
    """Its rundown would come at some later time, when nothing holds unloading back."""
    with stage(program(runtime)) as target:
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")
        wait_until(lambda: not agent_traces(target.pid), "the agent to go idle")
        # Each session that streams has one, and the first attach leaves one for good.
        before = thread_names(target.pid).count(".NET EventPipe")
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, env=signal_at(files, signal.SIGKILL),
                status=-signal.SIGKILL)
        wait_until(lambda: not agent_traces(target.pid), "the agent to go idle")
        wait_until(lambda: thread_names(target.pid).count(".NET EventPipe") == before,
                   "the session to end", 30)
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")


@contextlib.contextmanager
def stopped_in_attach(pid, files):
    with started(CLRLENS, "record", "--pid", pid, "-o", OUTPUT,
                 env=signal_at(files, signal.SIGSTOP)) as recorder:
        assert os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1])
        yield recorder


@pytest.mark.parametrize("files", [1, 2, 3])
def test_program_ends_while_the_recorder_is_stopped_in_an_attach(runtime, files):
    """A rundown that nobody read would keep it from that."""
    with stage(program(runtime)) as target, stopped_in_attach(target.pid, files):
        target.play("Compute")
        target.process.stdin.close()
        assert target.process.wait(TIMEOUT) == 0
        target.process.stdin = None


def test_an_attach_goes_on_when_the_recorder_does():
    with stage(program()) as target:
        target.play("Compute")
        with stopped_in_attach(target.pid, 2) as recorder:
            target.play("Throw 8")
            recorder.send_signal(signal.SIGCONT)
            assert "Ctrl-C ends it" in recorder.stderr.readline()
            target.play("Compute")
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(TIMEOUT) == 0
    check_computation(Recording(OUTPUT))


def test_unloading_goes_on_while_the_recorder_is_stopped_in_an_attach():
    with stage(unloading_program()) as target, stopped_in_attach(target.pid, 2) as recorder:
        wait_until(lambda: target.play("Tell")["longest"] >= 5000, "the hold to come and go")
        recorder.send_signal(signal.SIGCONT)
        assert "was clrlens stopped?" in recorder.communicate(timeout=TIMEOUT)[1]
        assert recorder.returncode == 1
        clrlens("record", "--pid", target.pid, "-o", OUTPUT, "--duration", "5ms")
