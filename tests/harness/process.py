"""Running programs so that none outlives its test."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .paths import CLRLENS

Word = str | int | os.PathLike[str]
Environment = Mapping[str, Word] | None
Result = subprocess.CompletedProcess[Any]

# Long enough that only a hang reaches it, however busy the machine is.
TIMEOUT = 240.0
# The sanitizers' own status is 1, which would pass for the refusal of bad input.
SANITIZER_STATUS = 86


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


@contextlib.contextmanager
def started(*command: Word, env: Environment = None, text: bool = True, lifetime: float = 1200,
            **options: Any) -> Iterator["subprocess.Popen[Any]"]:
    """Starts a command in a session of its own, with pipes, and kills what is left on leaving.

    It is also killed after `lifetime` seconds. `env` adds to the environment. The other
    options go to Popen.
    """
    added = {name: str(value) for name, value in (env or {}).items()}
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        chosen = added.get(name, os.environ.get(name, ""))
        added[name] = f"{chosen}:exitcode={SANITIZER_STATUS}"
    defaults: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    defaults["encoding"] = "utf-8" if text else None
    defaults["start_new_session"] = True
    with subprocess.Popen([str(word) for word in command], env=os.environ | added,
                          **(defaults | options)) as process:
        # A test that waits on a pipe for a program that hangs then fails, and the rest still run.
        watchdog = threading.Timer(lifetime, kill_group, [process.pid])
        watchdog.daemon = True
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            kill_group(process.pid)


def run(*command: Word, status: int | None = 0, input: str | bytes | None = None,
        timeout: float = TIMEOUT, **options: Any) -> Result:
    """Runs a command to its end, and fails unless it exits with `status` (None: any)."""
    with started(*command, lifetime=timeout + 10, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    if process.returncode == SANITIZER_STATUS or status not in (None, process.returncode):
        raise AssertionError(f"{shlex.join(map(str, command))[:2000]}\n"
                             f"exited with {process.returncode}, not {status}\n"
                             f"{(stdout or '')[-4000:]}\n{(stderr or '')[-4000:]}")
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def clrlens(*arguments: Word, **options: Any) -> Result:
    return run(CLRLENS, *arguments, **options)


def wait_until(condition: Callable[[], object], what: str, timeout: float = TIMEOUT) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
