"""The profiled program behaves as it does alone, and the recording survives what happens to it."""

import os
import signal
from pathlib import Path

import pytest

from harness import CLRLENS, PROGRAMS, Recording, cached, record, run, sdk, started, wait_until
from harness.subjects import (BUSY, ask, native_library, other_profiler, plugin, puppet, subject,
                              wait_until_saved)


def recording_of(command, clock="auto"):
    return started(CLRLENS, "record", "-o", "run.clens", "--clock", clock, "--", *command)


def busy_samples(path="run.clens"):
    return Recording(Path(path)).folded.through(BUSY, "Work.Spin(double)").total


def killed_by(number):
    """The two statuses that a shell shows as the same."""
    return (-number, 128 + number)


def test_streams_arguments_and_exit_code_pass_through(clock):
    data = bytes(range(256)) * 1000
    command = puppet("say=--quiet é 'a b'", "cat", "warn=careful", "exit=42")

    recording = record(command, "--quiet", clock=clock, input=data, text=False, status=42)

    assert recording.stdout == "--quiet é 'a b'\n".encode() + data
    assert recording.stderr == b"careful\n"


def test_program_inherits_no_signal_settings_or_limits_of_ours(clock):
    command = ["grep", "-hE", "^(Sig(Blk|Ign)|Max|Umask)", "/proc/self/status", "/proc/self/limits"]

    assert record(command, clock=clock, status=None).stdout == run(*command).stdout


def test_signals_reach_the_program(clock):
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1]
    with recording_of(puppet("obey"), clock) as recorder:
        for number in map(int, numbers):
            ask(recorder, f"trap={number}")
            recorder.send_signal(number)
            assert recorder.stdout.readline() == f"signal {number}\n"
        ask(recorder, "busy=100")
        assert recorder.communicate()[0] == ""

    assert recorder.returncode == 0
    assert busy_samples() > 70


@pytest.mark.parametrize("end, number", [("kill", signal.SIGKILL), ("segfault", signal.SIGSEGV),
                                         ("throw=oops", signal.SIGABRT),
                                         ("fail-fast", signal.SIGABRT),
                                         ("overflow", signal.SIGABRT)])
def test_recording_opens_after_the_program_dies(end, number, runtime, clock):
    with recording_of(puppet("busy=100", end, runtime=runtime), clock) as recorder:
        recorder.communicate()

    assert recorder.returncode in killed_by(number)
    assert busy_samples() > 70


def test_program_and_recording_survive_a_killed_recorder(clock):
    with recording_of(puppet("obey"), clock) as recorder:
        ask(recorder, "busy=200")
        wait_until_saved(Path("run.clens"))
        recorder.kill()
        recorder.wait()

        for order in ("busy=100", "compile=300", "nulls=50", "idle=3"):
            ask(recorder, order)
        assert recorder.communicate("say=alive\n")[0] == "alive\ndone\n"

    assert busy_samples() > 0


def test_program_runs_on_while_the_recorder_is_stopped(clock):
    with recording_of(puppet("obey"), clock) as recorder:
        ask(recorder, "busy=100")
        recorder.send_signal(signal.SIGSTOP)
        ask(recorder, "compile=1000")
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate()

    assert recorder.returncode == 0
    assert busy_samples() > 70


def test_catching_null_references_in_a_loop(runtime, clock):
    folded = record(puppet("nulls=500", "busy=200", runtime=runtime), clock=clock).folded

    assert folded.through("Puppet.CatchNulls(double)").total > 350
    assert folded.through(BUSY).total == pytest.approx(200, rel=0.15)


def test_handlers_get_the_exception_that_was_thrown(runtime, clock):
    """On .NET 9 and 10 they may not, once any profiler asks for the exception callbacks."""
    recording = record(runtime.command(subject("MovingExceptions"), 500), clock=clock)

    assert recording.stdout == "0 handlers saw another object\n"


def test_children_of_a_shell_script(runtime, clock):
    script = '"$@" busy=100 & "$@" busy=200 | cat; wait; exec "$@" busy=50 exit=7'

    recording = record(["sh", "-c", script, "sh", *puppet(runtime=runtime)], clock=clock, status=7)

    assert busy_samples(recording.path) == pytest.approx(350, rel=0.15)


def test_child_that_outlives_the_command_holds_nothing_up(clock):
    os.mkfifo("orders")
    script = '"$@" touch=up obey <>orders >/dev/null 2>&1 & until [ -e up ]; do sleep .05; done'
    with recording_of(["sh", "-c", script, "sh", *puppet()], clock) as recorder:
        assert recorder.wait(120) == 0

        Path("orders").write_text("busy=50\ncompile=50\ntouch=alive\nexit=0\n")
        wait_until(Path("alive").exists, "the child to go on working")


def write_project(folder, source, kind, items=""):
    (folder / "Program.cs").write_text(source)
    (folder / "Work.cs").write_bytes((PROGRAMS / "Work.cs").read_bytes())
    (folder / "App.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>{kind}</OutputType>
    <TargetFramework>net{sdk().version.split(".")[0]}.0</TargetFramework>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup>{items}</ItemGroup>
</Project>""")


def test_dotnet_run(clock, tmp_path):
    write_project(tmp_path, "Work.Spin(200);", "Exe")

    folded = record([sdk().dotnet, "run", "--disable-build-servers"], clock=clock).folded

    assert folded.through("Work.Spin(double)").total == pytest.approx(200, rel=0.15)
    assert folded.through("Microsoft.CodeAnalysis.*").total > 0


def test_dotnet_test(clock):
    source = "public class Tests { [Xunit.Fact] public void Spins() => Work.Spin(200); }"
    packages = {"Microsoft.NET.Test.Sdk": "18.13.0", "xunit": "2.9.3",
                "xunit.runner.visualstudio": "4.0.2"}

    def build(folder):
        write_project(folder, source, "Library", "".join(
            f'<PackageReference Include="{n}" Version="{v}" />' for n, v in packages.items()))
        run(sdk().dotnet, "build", "--disable-build-servers", "-o", "out", cwd=folder)

    tests = cached("xunit-tests", [source, packages, sdk().version], build) / "out/App.dll"
    folded = record([sdk().dotnet, "test", tests], clock=clock).folded

    spinning = folded.through("Tests.Spins()", "Work.Spin(double)")
    assert spinning.total == pytest.approx(200, rel=0.15)


def test_runs_beside_a_monitoring_agent(runtime, clock):
    monitor = other_profiler(native_library("other_profiler.c"))

    recording = record(puppet("busy=100", runtime=runtime), clock=clock, env=monitor)

    assert "monitor started\nmonitor saw a compilation\n" in recording.stderr
    assert busy_samples(recording.path) > 70


@pytest.mark.parametrize("inner_clock", ["perf", "timer"])
def test_one_recording_under_another(runtime, clock, inner_clock):
    inner = [CLRLENS, "record", "-o", "inner.clens", "--clock", inner_clock, "--exceptions", "--",
             *puppet("nulls=100", "busy=200", runtime=runtime)]

    outer = record(inner, "--exceptions", clock=clock)

    assert "not a .NET program" not in outer.stderr
    throws = []
    for path in (outer.path, Path("inner.clens")):
        assert busy_samples(path) == pytest.approx(200, rel=0.15)
        throws.append(Recording(path).export_folded("--event", "exceptions").total)
    assert throws[0] == throws[1] > 0


def test_soak(runtime, clock):
    """34 runs on each of three runtimes and two sources."""
    command = runtime.command(subject("Soak"), plugin(1), native_library(), 100)
    for attempt in range(34):
        recording = record(command, "--rate", [1000, 5000][attempt % 2], clock=clock, timeout=120)

        assert recording.stdout == "survived\n"
        assert recording.folded.through("Soak.*").total > 0
