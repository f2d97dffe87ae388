"""Building Windows programs with MinGW, and running them under Wine on an x64 machine."""

import contextlib
import fcntl
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .cache import cached
from .process import Result, Word, run


def windows_path(path: Path) -> str:
    """Wine shows the whole file system as drive Z."""
    return "Z:" + str(path.resolve()).replace("/", "\\")


def compile_for_windows(source: Path, *flags: str) -> Path:
    """Builds one C file as a program. `flags` follow it, so they may name libraries."""
    name = f"{source.stem}.exe"
    return cached(f"{source.stem}-windows", [source, flags], lambda folder: run(
        "x86_64-w64-mingw32-gcc", "-O1", "-o", folder / name, source, *flags)) / name


def _settings(prefix: Path) -> dict[str, Word]:
    # With no Mono or Gecko to install, Wine asks no questions. .NET needs mscoree left enabled.
    return {"WINEPREFIX": prefix, "WINEDEBUG": "-all", "DOTNET_ROOT": "", "DISPLAY": "",
            "WINEDLLOVERRIDES": "mshtml=;winemenubuilder.exe=;winedbg.exe=d", "LC_ALL": "C.UTF-8"}


def _start(prefix: Path) -> None:
    # Started apart, Wine's services do not hold a command's pipes open after it has ended.
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if run("wineserver", "--persistent=240", env=_settings(prefix), status=None,
           **quiet).returncode == 0:
        run("wine", "cmd", "/c", "exit", env=_settings(prefix), **quiet)


def _stop(prefix: Path) -> None:
    for order in ("--kill", "--wait"):
        run("wineserver", order, env=_settings(prefix), status=None)


def _create_prefix(folder: Path) -> None:
    try:
        _start(folder)
    finally:
        _stop(folder)


@contextlib.contextmanager
def wine_settings() -> Iterator[dict[str, Word]]:
    """Keeps Wine running, and gives the environment that `wine` needs to use it.

    All tests share one Wine. The last to leave shuts it down.
    """
    prefix = cached("shared-wine", [run("wine", "--version").stdout], _create_prefix)
    with open(prefix / "door.lock", "w") as door, open(prefix / "users.lock", "w") as users:
        try:
            fcntl.flock(door, fcntl.LOCK_EX)
            fcntl.flock(users, fcntl.LOCK_SH)
            _start(prefix)
            fcntl.flock(door, fcntl.LOCK_UN)
            yield _settings(prefix)
        finally:
            fcntl.flock(door, fcntl.LOCK_EX)
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _stop(prefix)


@contextlib.contextmanager
def wine() -> Iterator[Callable[..., Result]]:
    """Gives a function like harness.run for Windows programs."""
    with wine_settings() as settings:
        def run_in_wine(*command: Word, env: Mapping[str, Word] | None = None,
                        **options: Any) -> Result:
            return run("wine", *command, env={**settings, **(env or {})}, **options)

        yield run_in_wine
