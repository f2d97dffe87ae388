"""`clrlens ps` and `clrlens record --pid`. Each test attaches only to processes that it started."""

import json
import os
import random
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest

from harness import (BUILD, CLRLENS, LATEST, RUNTIMES, Recording, clrlens, crossgen, run,
                     single_file, started, wait_until)
from harness.attaching import check_computation, program, refusal
from harness.service import (STEADY_HEAP, agent_traces, attached, measured_program, private_memory,
                             stage, steady_load, store)
from harness.subjects import native_library, other_profiler

OUTPUT = Path("a.clens")
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
# Ordinary users may make namespaces only inside a user namespace of their own.
UNSHARE = ["unshare", *(["--map-root-user"] if os.geteuid() else [])]


def row_of(pid, program=(CLRLENS,)):
    rows = json.loads(run(*program, "ps", "--format", "json").stdout)["processes"]
    return next((row for row in rows if row["pid"] == pid), None)


def test_earlier_code_has_names_and_lines_on_every_attach(runtime, clock):
    with stage(program(runtime)) as target:
        target.play("Compute")
        for _ in range(2):
            with attached(target.pid, "-o", OUTPUT, "--clock", clock):
                assert agent_traces(target.pid)
                target.play("Compute")
            recording = Recording(OUTPUT)
            check_computation(recording)
            report = recording.report()
            assert (report["program"], report["source"]) == ("Measured", clock)
            assert report["complete"] and not report["dropped_events"]
            assert "[before sampling began]" not in recording.folded.frames
            wait_until(lambda: not agent_traces(target.pid), "the agent to go idle")
            target.play("Throw 8")  # a fault must not leave the timers' signal blocked


def test_tiering_after_attach_is_not_taken_for_a_refused_image():
    with stage(program()) as target, attached(target.pid, "-o", OUTPUT):
        target.play("Throw 4000")
        target.play("Compute")
    modules = json.loads(clrlens("images", OUTPUT, "--format", "json").stdout)["modules"]
    core = next(module for module in modules if "Private.CoreLib" in module["path"])
    assert core["native_image"] == "used"


def test_single_file_app():
    with stage([single_file(measured_program())], env={"DOTNET_ROOT": LATEST.root}) as target:
        target.play("Compute")
        with attached(target.pid, "-o", OUTPUT):
            target.play("Compute")
    assert Recording(OUTPUT).folded.through("Measured.Main()").through("Measured.Hot()").total > 25


def test_composite_image_in_a_compressed_bundle(clock):
    bundle = single_file(crossgen(measured_program(), composite=True), compressed=True)
    with stage([bundle]) as target, attached(target.pid, "-o", OUTPUT, "--clock", clock):
        target.play("Compute")
    assert Recording(OUTPUT).folded.through("Measured.Main()").through("Measured.Hot()").total > 25


@pytest.mark.parametrize("replacement", [None, b"another build"])
def test_assembly_that_left_the_disk_before_the_attach(replacement):
    assembly = Path(measured_program().copy_to(Path("app").absolute()))
    with stage(LATEST.command(assembly)) as target:
        target.play("Compute")
        assembly.unlink()
        if replacement:
            assembly.write_bytes(replacement)
        with attached(target.pid, "-o", OUTPUT):
            target.play("Compute")
    check_computation(Recording(OUTPUT))


def test_target_in_a_container(clock):
    """It has its own PIDs, network and /tmp, and cannot see clrlens."""
    inside = Path("inside").absolute()
    inside.mkdir()
    script = 'mount -t tmpfs none "$TMPDIR" && mount -t tmpfs none "$0" && exec "$@"'
    with stage([*UNSHARE, "--mount", "--pid", "--net", "--fork", "--mount-proc", "sh", "-c", script,
                BUILD, *program()], env={"TMPDIR": inside}) as box:
        pid = int(Path(f"/proc/{box.pid}/task/{box.pid}/children").read_text())
        assert row_of(pid)["state"] == "ready"
        box.play("Compute")
        for _ in range(2):
            with attached(pid, "-o", OUTPUT, "--clock", clock, "--exceptions", "--wall"):
                assert "another clrlens" in clrlens("record", "--pid", pid, status=1).stderr
                box.play("Compute")
                box.play("Throw 100")
            recording = Recording(OUTPUT)
            check_computation(recording)
            threads = recording.report("--view", "threads", "--event", "exceptions")["threads"]
            assert [(thread["tid"], thread["total"]) for thread in threads] == [(pid, 100)]
        left = [path.name for path in Path(f"/proc/{pid}/root{inside}").glob("clrlens*")]
        assert len(left) == 1 and left[0].endswith(".so")


def test_duration_ends_it_and_so_does_the_process():
    with started(*program()) as process:
        process.stdout.readline()
        clrlens("record", "--pid", process.pid, "-o", OUTPUT, "--duration", "300ms", "--wall")
        assert Recording(OUTPUT).report("--event", "wall")["duration"] >= 300e6
        with attached(process.pid, "-o", OUTPUT, "--alloc") as recorder:
            process.communicate("Compute\n")
            assert process.returncode == 0
            assert recorder.wait() == 0
    assert Recording(OUTPUT).folded.through("Measured.Hot()").total > 25


def test_a_program_that_was_started_by_record_can_be_attached_to_later():
    with stage([CLRLENS, "record", "-o", "first.clens", "--duration", "2s", "--",
                *program()]) as first:
        pid = int(Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text())
        first.play("Compute")
        wait_until(lambda: not agent_traces(pid), "the first recording to end")
        with attached(pid, "-o", OUTPUT):
            first.play("Compute")
    check_computation(Recording(OUTPUT))


def test_ps():
    with (stage(program()) as ready, started("sleep", "600") as other,
          stage(program(), env={"DOTNET_EnableDiagnostics": 0}) as closed):
        row = row_of(ready.pid)
        assert (row["state"], row["runtime"]) == ("ready", LATEST.framework.name)
        assert row["command"].endswith("Measured.dll")
        assert row_of(closed.pid)["state"] == "diagnostics off"
        assert row_of(other.pid) is None
        assert str(ready.pid) in clrlens("ps").stdout
        assert not agent_traces(ready.pid)


def test_wrong_process():
    assert "there is no process 2147483647" in refusal(2**31 - 1)
    with started("sleep", "600") as other:
        assert f"process {other.pid} is not running .NET" in refusal(other.pid)


@pytest.mark.parametrize("options", [["--pid", "x"], ["--pid", "0"], [], ["--pid", "9", "true"],
                                     ["--pid", "9", "--no-native-images"],
                                     ["--keep", "5", "true"], ["--every", "1ms", "true"],
                                     ["--every", "1s", "-o", "a.clens", "true"]], ids=" ".join)
def test_bad_usage(options):
    assert "--" in clrlens("record", *options, status=2).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("switch", ["", "_IPC", "_Profiler"])
def test_diagnostics_off(runtime, switch):
    with stage(program(runtime), env={f"DOTNET_EnableDiagnostics{switch}": 0}) as target:
        assert f"DOTNET_EnableDiagnostics{switch}=0" in refusal(target.pid)


def test_deleted_socket():
    with (tempfile.TemporaryDirectory() as folder,
          stage(program(), env={"TMPDIR": folder}) as target):
        next(Path(folder).glob("dotnet-diagnostic-*")).unlink()
        assert "has been deleted" in refusal(target.pid)


def test_second_recorder_is_refused_and_the_first_goes_on():
    with stage(program()) as target, attached(target.pid, "-o", "first"):
        assert "another clrlens is recording it" in refusal(target.pid)
        target.play("Compute")
    check_computation(Recording(Path("first")))


def test_runs_beside_a_profiler_in_the_main_slot(runtime):
    monitor = other_profiler(native_library("other_profiler.c"))
    with stage(program(runtime), env=monitor) as target, attached(target.pid, "-o", OUTPUT):
        assert target.process.stderr.readline() == "monitor started\n"
        target.play("Compute")
    check_computation(Recording(OUTPUT))


def test_every_slot_occupied():
    library = native_library("other_profiler.c", "-DONLY_WATCHES")
    others = f"{library}={{11111111-2222-3333-4444-555555555555}};" * 32
    with stage(program(), env={"CORECLR_ENABLE_NOTIFICATION_PROFILERS": 1,
                               "CORECLR_NOTIFICATION_PROFILERS": others}) as target:
        assert "other profilers occupy every slot" in refusal(target.pid)


@pytest.fixture
def public():
    """A folder that every user can read, with a copy of clrlens."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(BUILD / "bin", folder / "bin")
        shutil.copytree(BUILD / "lib", folder / "lib")
        yield folder


def test_only_the_owner_and_root_have_control(public):
    """Changing user takes root, or sudo as `make test` does."""
    root = ["sudo", "-n"] if os.geteuid() else []
    stranger = [*root, *AS_NOBODY, public / "bin/clrlens"]
    with stage(program()) as ours, attached(ours.pid, "-o", "first"):
        assert row_of(ours.pid, stranger)["state"] == "another user's"
        assert f"process {ours.pid} belongs to user" in refusal(ours.pid, program=stranger)


def test_root_attaches_to_a_user_who_cannot_read_the_agent(public):
    root = ["sudo", "-n"] if os.geteuid() else []
    shutil.copytree(LATEST.framework, public / "dotnet/shared/Microsoft.NETCore.App"
                    / LATEST.framework.name)
    shutil.copytree(LATEST.root / "host", public / "dotnet/host")
    shutil.copy(LATEST.dotnet, public / "dotnet")
    shutil.copytree(Path(measured_program()).parent, public / "app")
    run("chmod", "-R", "a+rX", public)
    (public / "lib").chmod(0o700)
    (public / "tmp").mkdir()
    (public / "tmp").chmod(0o777)
    with stage([*root, *AS_NOBODY, "env", f"TMPDIR={public}/tmp", public / "dotnet/dotnet",
                public / "app/Measured.dll"]) as target:
        pid = int(target.play("Identify")["pid"])
        with attached(pid, "-o", OUTPUT, program=[*root, public / "bin/clrlens"]):
            target.play("Compute")
    check_computation(Recording(OUTPUT))


def test_killing_the_recorder_leaves_the_service_attachable(clock):
    moments = random.Random(1)
    with store(LATEST) as (pid, url), steady_load(url, 100) as load:
        for attempt in range(14):
            with started(CLRLENS, "record", "--pid", pid, "-o", "killed", "--clock", clock,
                         "--wall", "--alloc", "--locks", "--exceptions") as recorder:
                time.sleep(moments.uniform(0.5, 1) * 0.002 * 1.5**attempt)
                recorder.send_signal(signal.SIGKILL)
        with attached(pid, "-o", OUTPUT, "--alloc"):
            served = load.succeeded
            wait_until(lambda: load.succeeded > served + 200, "more requests")
        wait_until(lambda: not agent_traces(pid), "the agent to go idle")
    assert not load.failures
    assert Recording(OUTPUT).export_folded("--event", "alloc").total


def test_a_stopped_recorder_does_not_hold_the_program_up():
    with stage(program()) as target, attached(target.pid, "-o", OUTPUT, "--exceptions") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        truth = target.play("Throw 40000")
        recorder.send_signal(signal.SIGCONT)
    folded = Recording(OUTPUT).export_folded("--event", "exceptions")
    assert folded.leaf("Measured.Refused").total == truth["Refused"]
    assert 0 < folded.through("[truncated]").total < folded.total == 40000


def test_allocations_that_a_stopped_recorder_missed_are_not_blamed_on_a_caller(runtime):
    with stage(program(runtime)) as target, attached(target.pid, "-o", OUTPUT,
                                                     "--alloc") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        target.play("Allocate")
        recorder.send_signal(signal.SIGCONT)
    orders = Recording(OUTPUT).export_folded("--event", "alloc").leaf("Order")
    assert orders.through("Measured.Allocate()").total > 0
    assert not orders.through("Measured.Allocate()", "Order").stacks


@pytest.mark.parametrize("runtime", [RUNTIMES[8], LATEST], ids=str)
def test_a_hundred_attaches_under_load(runtime):
    with store(runtime, env=STEADY_HEAP) as (pid, url), steady_load(url, 50) as load:
        memory, descriptors = [], []
        for cycle in range(100):
            clrlens("record", "--pid", pid, "-o", OUTPUT, "--quiet", "--duration", "20ms",
                    "--clock", ["perf", "timer"][cycle % 2],
                    *(["--wall", "--alloc", "--locks", "--exceptions"] if cycle % 3 else []))
            memory.append(private_memory(pid))
            descriptors.append(len(os.listdir(f"/proc/{pid}/fd")))
    assert load.succeeded > 100 and not load.failures
    assert min(memory[-10:]) < max(memory[40:50]) + 2e6
    assert min(descriptors[-10:]) <= max(descriptors[40:50]) + 10
