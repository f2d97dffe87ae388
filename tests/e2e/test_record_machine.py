"""record and doctor with less privilege, and on a terminal."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import tempfile
import termios
from pathlib import Path

import pytest

from harness import BUILD, CLRLENS, LATEST, Recording, clrlens, record, run, started, tool
from harness.process import TIMEOUT
from harness.subjects import BUSY, puppet, share_errors, subject

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
NOBODY = 65534


def test_summary_names_the_source_the_top_functions_and_the_next_command(clock):
    recording = record(puppet("busy=200"), clock=clock)

    assert recording.stdout == ""
    assert re.search(rf"\b{clock}", recording.stderr.replace(str(recording.path), ""))
    assert "Work.Spin(double)" in recording.stderr
    assert re.search(r"\d%.*named|named.*\d%", recording.stderr)
    assert f"clrlens report {recording.path}" in recording.stderr
    assert not re.search("[\r\x1b]", recording.stderr)


def test_default_file_name_is_always_new(tmp_path):
    for _ in range(3):
        clrlens("record", "--", *puppet("busy=20"))

    assert [file.suffix for file in tmp_path.iterdir()] == [".clens"] * 3


@pytest.mark.parametrize("how", [[], ["--kill"]], ids=["error", "fatal"])
def test_falls_back_to_timers_where_perf_events_are_denied(how, tmp_path):
    result = run(tool("deny_perf"), *how, CLRLENS, "record", "-o", "a.clens", "--",
                 *puppet("busy=200"))

    assert "timer" in result.stderr
    busy = Recording(tmp_path / "a.clens").folded.through(BUSY)
    assert busy.total == pytest.approx(200, rel=0.15)


def test_asking_for_perf_events_where_they_are_denied_is_an_error():
    result = run(tool("deny_perf"), CLRLENS, "record", "--clock", "perf", "--", *puppet("say=ran"),
                 status=1)

    assert result.stdout == ""
    assert "perf" in result.stderr and "timer" in result.stderr


def test_kernel_frames_appear_where_permitted():
    recording = record(LATEST.command(subject("SelfTimed"), 1000), clock="perf")

    kernel = {f["name"] for f in recording.report()["functions"] if f["module"] == "[kernel]"}
    reading = recording.folded.through("SelfTimed.CallKernel(double)")
    named = reading.where(lambda stack: any("read" in frame for frame in kernel & set(stack)))
    assert (named.total > reading.total / 2) == (os.geteuid() == 0 or PARANOID < 2)


@pytest.fixture
def home():
    """A folder that any user can use, with a copy of clrlens."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, folder / part)
        yield folder


@pytest.mark.parametrize("source", ["auto", "timer"])
def test_ordinary_user(source, home):
    dotnet = shutil.copytree(LATEST.root, home / "dotnet") / "dotnet"
    program = subject("SelfTimed").copy_to(home / "app")
    run("chmod", "-R", "a+rX", home)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

    result = run(home / "bin/clrlens", "record", "-o", "a.clens", "--clock", source, "--", dotnet,
                 program, 2000, cwd=home, env={"HOME": home, "XDG_CACHE_HOME": home}, **user)

    errors = share_errors(Recording(home / "a.clens", result.stdout))
    assert errors == pytest.approx(dict.fromkeys(errors, 0), abs=2)


def test_doctor_says_what_works_and_how_to_enable_the_rest():
    allowed = clrlens("doctor", env={"PATH": f"{LATEST.root}:{os.environ['PATH']}"}).stdout
    denied = run(tool("deny_perf"), CLRLENS, "doctor").stdout

    assert LATEST.version in allowed
    assert "perf" in allowed and "timer" in allowed
    assert "seccomp" in denied and "seccomp" not in allowed


def test_doctor_and_record_report_a_missing_agent(home):
    shutil.rmtree(home / "lib")

    doctor = run(home / "bin/clrlens", "doctor", status=1)
    recorder = run(home / "bin/clrlens", "record", "--", *puppet("say=ran"), status=1)

    assert "agent" in doctor.stdout + doctor.stderr
    assert "agent" in recorder.stderr and recorder.stdout == ""


class Terminal:
    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.shown = ""

    def type(self, text):
        os.write(self.descriptor, text.encode())

    def wait_for(self, pattern):
        while not re.search(pattern, self.shown):
            assert select.select([self.descriptor], [], [], TIMEOUT)[0], self.shown
            self.shown += os.read(self.descriptor, 65536).decode(errors="replace")


@contextlib.contextmanager
def on_terminal(*command):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    with open(ours), started(*command, stdin=theirs, stdout=theirs, stderr=theirs,
                             preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
                             env={"TERM": "xterm"}) as process:
        # Reading then fails, and does not wait, once the command has ended.
        os.close(theirs)
        yield process, Terminal(ours)


def test_live_progress_on_a_terminal(clock):
    with on_terminal(CLRLENS, "record", "--clock", clock, "--",
                     *puppet("busy=300", "obey")) as (recorder, terminal):
        terminal.wait_for(r"[1-9][\d,]* samples")
        assert recorder.poll() is None

        terminal.type("exit=0\n")
        terminal.wait_for("clrlens report")
        assert recorder.wait() == 0


def test_control_c_reaches_the_program_once(clock):
    with on_terminal(CLRLENS, "record", "--clock", clock, "--",
                     *puppet("trap=2", "say=ready", "obey")) as (recorder, terminal):
        terminal.wait_for("ready")
        terminal.type("\x03")
        terminal.wait_for("signal 2")
        terminal.type("busy=200\nexit=5\n")
        terminal.wait_for("clrlens report")

        assert recorder.wait() == 5
        assert terminal.shown.count("signal 2") == 1
