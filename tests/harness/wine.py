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


@contextlib.contextmanager
def _server(prefix: Path) -> Iterator[dict[str, Word]]:
    # With no Mono or Gecko to install, Wine asks no questions. .NET needs mscoree left enabled.
    settings: dict[str, Word] = {"WINEPREFIX": prefix, "WINEDEBUG": "-all", "DOTNET_ROOT": "",
                                 "WINEDLLOVERRIDES": "mshtml=;winemenubuilder.exe=",
                                 "DISPLAY": "", "LC_ALL": "C.UTF-8"}
    # Started apart, Wine's services do not hold a command's pipes open after it has ended.
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        run("wineserver", "--persistent=240", env=settings, status=None, **quiet)
        run("wine", "cmd", "/c", "exit", env=settings, **quiet)
        yield settings
    finally:
        run("wineserver", "--kill", env=settings, status=None)
        run("wineserver", "--wait", env=settings, status=None)


def _create_prefix(folder: Path) -> None:
    with _server(folder):
        pass


@contextlib.contextmanager
def wine() -> Iterator[Callable[..., Result]]:
    """Gives a function like harness.run for Windows programs. On leaving, Wine is shut down.

    All tests share one Wine prefix, and take turns with it.
    """
    prefix = cached("wine", [run("wine", "--version").stdout], _create_prefix)
    with open(prefix / "turn.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with _server(prefix) as settings:
            def run_in_wine(*command: Word, env: Mapping[str, Word] | None = None,
                            **options: Any) -> Result:
                return run("wine", *command, env={**settings, **(env or {})}, **options)

            yield run_in_wine
