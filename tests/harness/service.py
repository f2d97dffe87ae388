"""Programs that keep running, load for them on loopback, and recorders attached to them."""

import contextlib
import http.client
import json
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .build import Assembly, compile_csharp
from .dotnet import Runtime
from .paths import CLRLENS
from .process import TIMEOUT, Word, started

# A small nursery, so that the collector's own appetite does not look like a leak.
STEADY_HEAP = {"DOTNET_GCgen0size": "100000"}


def measured_program() -> Assembly:
    return compile_csharp("service/Measured.cs", "Work.cs")


@dataclass(frozen=True)
class Stage:
    """A running Measured.cs."""

    process: "subprocess.Popen[str]"

    @property
    def pid(self) -> int:
        return self.process.pid

    def answer(self) -> dict[str, float]:
        assert self.process.stdout and self.process.stderr
        line = self.process.stdout.readline()
        assert line, f"the program has ended: {self.process.stderr.read()}"
        return dict(json.loads(line))

    def play(self, scene: str) -> dict[str, float]:
        print(scene, file=self.process.stdin, flush=True)
        return self.answer()


@contextlib.contextmanager
def stage(command: Sequence[Word], **how: Any) -> Iterator[Stage]:
    """Also checks that the program ends well."""
    with started(*command, **how) as process:
        running = Stage(process)
        running.answer()
        yield running
        errors = process.communicate(timeout=TIMEOUT)[1]
        assert process.returncode == 0, errors


@contextlib.contextmanager
def store(runtime: Runtime, *prefix: Word, **how: Any) -> Iterator[tuple[int, str]]:
    """Runs an ASP.NET Core service, and gives its process ID and a URL."""
    with started(*prefix, *runtime.command(compile_csharp("service/Store.cs", aspnet=True)),
                 **how) as process:
        assert process.stdout
        yield process.pid, process.stdout.readline().strip()
        errors = process.communicate(timeout=TIMEOUT)[1]
        assert process.returncode == 0, errors


@contextlib.contextmanager
def attached(pid: int, *options: Word, program: Sequence[Word] = (CLRLENS,),
             **how: Any) -> Iterator["subprocess.Popen[str]"]:
    """Records from the start of the block to its end, which is a Ctrl-C."""
    with started(*program, "record", "--pid", pid, *options, **how) as recorder:
        assert recorder.stderr
        greeting = recorder.stderr.readline()
        assert "Ctrl-C ends it" in greeting, greeting + recorder.stderr.read()
        yield recorder
        recorder.send_signal(signal.SIGINT)
        errors = recorder.communicate(timeout=TIMEOUT)[1]
        assert recorder.returncode == 0, errors


@dataclass
class Load:
    succeeded: int = 0
    failures: list[str] = field(default_factory=list)


@contextlib.contextmanager
def steady_load(url: str, rate: float, longest: float = 2 * TIMEOUT) -> Iterator[Load]:
    """Sends up to `rate` requests a second during the block, and checks each answer."""
    load, over = Load(), threading.Event()
    address, deadline = urlsplit(url), time.monotonic() + longest

    def send() -> None:
        connection = http.client.HTTPConnection(address.netloc, timeout=TIMEOUT)
        while not over.wait(1 / rate) and time.monotonic() < deadline:
            try:
                connection.request("GET", address.path)
                if len(json.load(connection.getresponse())) != 20:
                    raise ValueError("a wrong answer")
                load.succeeded += 1
            except (OSError, ValueError, http.client.HTTPException) as failure:
                load.failures.append(repr(failure))
                connection.close()
        connection.close()

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield load
    finally:
        over.set()
        sender.join()


def private_memory(pid: int) -> int:
    """Resident bytes that are not a file's or shared."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def cpu_seconds(pid: int) -> float:
    """Read from the process's own CPU clock, as clock_getcpuclockid(3) names it."""
    return time.clock_gettime(~pid << 3 | 2)


def thread_names(pid: int) -> list[str]:
    names = []
    for path in Path(f"/proc/{pid}").glob("task/*/comm"):
        with contextlib.suppress(OSError):
            names += path.read_text().splitlines()
    return names


def agent_traces(pid: int) -> list[str]:
    """The threads, shared memory and timers that an agent has in a process."""
    folder = Path(f"/proc/{pid}")
    lines = (folder / "maps").read_text().splitlines() + thread_names(pid)
    with contextlib.suppress(OSError):
        lines += (folder / "timers").read_text().splitlines()
    return [line for line in lines if re.search("memfd:clrlens|^clrlens agent|^ClockID", line)]
