"""Each fault gets one clear message, the program is not harmed, and what was recorded is kept."""

import contextlib
import os
import random
from pathlib import Path

import pytest

from harness import (CLRLENS, Folded, Recording, Runtime, clrlens, compile_csharp, record, run,
                     started, wait_until)
from harness.subjects import BUSY, ask, puppet, wait_until_saved


def assert_one_message(stderr, *words):
    assert stderr.startswith("clrlens: ") and stderr.count("\n") == 1, stderr
    for word in words:
        assert word in stderr


def test_no_command(tmp_path):
    result = clrlens("record", "--", status=2)

    assert "COMMAND" in result.stderr.upper()
    assert not list(tmp_path.iterdir())


def test_command_that_does_not_exist_leaves_an_earlier_recording_alone(tmp_path):
    earlier = tmp_path / "earlier.clens"
    earlier.write_text("precious")

    result = clrlens("record", "-o", earlier, "--", "no-such-program", status=None)

    assert result.returncode in (1, 127)
    assert_one_message(result.stderr, "no-such-program")
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "precious"


def test_closed_standard_streams_stay_closed_and_out_of_the_recording(tmp_path):
    check = "test ! -e /proc/self/fd/2"
    run("sh", "-c", f'"$0" record -o closed.clens -- {check} 2>&-', CLRLENS)

    assert b"No samples" not in (saved := (tmp_path / "closed.clens").read_bytes())
    assert b"clrlens:" not in saved
    assert "damaged" not in clrlens("report", "closed.clens", status=None).stderr


def test_assembly_given_as_the_command():
    result = clrlens("record", "--", puppet()[-1], status=None)

    assert result.returncode in (1, 126)
    assert_one_message(result.stderr, "Puppet.dll", "dotnet")


def test_program_that_is_not_dotnet(clock):
    recording = record(["sh", "-c", "echo ran; exit 3"], "--quiet", clock=clock, status=3)

    assert recording.stdout == "ran\n"
    assert_one_message(recording.stderr, ".NET")


def test_unsupported_runtime(clock):
    old = Runtime("6.0.36")

    recording = record(old.command(compile_csharp("Hello.cs", target=old)), "--quiet", clock=clock)

    assert recording.stdout == "Hello from .NET 6\n"
    assert_one_message(recording.stderr, ".NET", "8")


def test_diagnostics_turned_off(runtime, clock):
    recording = record(puppet("say=ran", runtime=runtime), "--quiet", clock=clock,
                       env={"DOTNET_EnableDiagnostics": 0})

    assert recording.stdout == "ran\n"
    assert_one_message(recording.stderr, "DOTNET_EnableDiagnostics")


@pytest.mark.parametrize("output", ["absent/a.clens", "file/a.clens", "folder"])
def test_unwritable_output_is_refused_before_the_program_starts(output):
    Path("file").touch()
    Path("folder").mkdir()

    result = clrlens("record", "-o", output, "--", *puppet("say=ran"), status=1)

    assert result.stdout == ""
    assert_one_message(result.stderr, output)


def recording_onto_small_disk(mount_options, *arguments):
    """Records into disk/a.clens on a private tmpfs, and afterwards copies out what is there."""
    Path("disk").mkdir()
    script = (f'mount -t tmpfs -o {mount_options} small disk || exit 99; "$@"; status=$?; '
              'cp -r disk kept; exit $status')
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    return started(*unshare, "sh", "-c", script, "sh", CLRLENS, "record", "--quiet", "-o",
                   "disk/a.clens", *arguments)


def test_the_suggested_command_works_for_a_name_like_an_option():
    result = clrlens("record", "-o", "-v.clens", "--", *puppet("busy=50"))

    clrlens(*result.stderr.split("Next: clrlens")[1].split())


def test_read_only_disk():
    with recording_onto_small_disk("ro", "--", *puppet("say=ran")) as recorder:
        stdout, stderr = recorder.communicate()

    assert (recorder.returncode, stdout) == (1, "")
    assert_one_message(stderr, "disk/a.clens", "Read-only")


def test_disk_that_fills_up(clock, tmp_path):
    with recording_onto_small_disk("size=1m", "--clock", clock, "--", *puppet("obey")) as recorder:
        ask(recorder, "busy=200")
        disk = Path(f"/proc/{recorder.pid}/cwd/disk")
        wait_until_saved(disk / "a.clens")
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(2 << 20))
        ask(recorder, "invent=40")
        stdout, stderr = recorder.communicate("say=unharmed\n")

    assert stdout == "unharmed\ndone\n"
    assert recorder.returncode == 1
    assert_one_message(stderr, "disk/a.clens", "No space left")
    assert Recording(tmp_path / "kept/a.clens").folded.through(BUSY).total > 0


def test_disk_that_fills_up_during_a_continuous_recording_of_a_service():
    with started(*puppet("obey")) as service:
        pid = ask(service, "pid")
        with recording_onto_small_disk("size=1m", "-o", "disk", "--pid", pid, "--every",
                                       "100ms") as recorder:
            disk = Path(f"/proc/{recorder.pid}/cwd/disk")
            wait_until(lambda: len(list(disk.iterdir())) > 1, "a second file")
            ask(service, "busy=200")
            files = len(list(disk.iterdir()))
            wait_until(lambda: len(list(disk.iterdir())) > files + 1, "more files")
            with contextlib.suppress(OSError):
                (disk / "filler").write_bytes(bytes(2 << 20))
            stderr = recorder.communicate()[1]
        assert service.communicate("say=unharmed\n")[0] == "unharmed\ndone\n"

    assert recorder.returncode == 1
    assert_one_message(stderr, "No space left")
    kept = "".join(clrlens("export", path, "--format", "folded", "-o", "-", status=None).stdout
                   for path in Path("kept").glob("*.clens"))
    assert Folded.parse(kept).through(BUSY).total == pytest.approx(200, rel=0.15)


@pytest.mark.parametrize("content", [b"", b"some text\n" * 100], ids=["empty", "text"])
def test_file_that_is_no_recording(content):
    Path("a.clens").write_bytes(content)

    result = clrlens("report", "a.clens", status=1)

    assert result.stdout == ""
    assert_one_message(result.stderr, "a.clens")


def test_damaged_recording_gives_one_message_and_no_false_stack():
    recording = record(puppet("busy=100", "idle=0", "idle=0", "compile=100"))
    whole = recording.path.read_bytes()
    choices = random.Random(1)
    readable = 0
    for attempt in range(60):
        at = choices.randrange(len(whole))
        rest = bytes([whole[at] ^ 1 << choices.randrange(8)]) + whole[at + 1:]
        Path("a.clens").write_bytes(whole[:at] + (rest if attempt % 2 else b""))

        result = clrlens("export", "a.clens", "--format", "folded", "-o", "-", status=None)

        assert result.returncode in (0, 1)
        salvaged = Folded.parse(result.stdout)
        if salvaged != recording.folded:
            assert_one_message(result.stderr, "a.clens")
        assert set(salvaged.stacks) <= set(recording.folded.stacks)
        readable += salvaged.total > 0
    assert readable > 0


def test_recorder_with_no_descriptor_left_for_the_shared_memory():
    with started(CLRLENS, "record", "--quiet", "--clock", "timer", "-o", "a.clens", "--",
                 "sh", "-c", 'echo ready; read go; exec "$@"', "sh",
                 *puppet("say=unharmed")) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        wait_until(lambda: ") S " in Path(f"/proc/{recorder.pid}/stat").read_text(), "it to wait")
        used = {int(name) for name in os.listdir(f"/proc/{recorder.pid}/fd")}
        for_connection = min(set(range(len(used) + 1)) - used)
        run("prlimit", "--pid", recorder.pid, f"--nofile={for_connection + 1}:")
        stdout, stderr = recorder.communicate("go\n")

    assert (recorder.returncode, stdout) == (0, "unharmed\n")
    assert_one_message(stderr, "was not profiled", "ulimit")
