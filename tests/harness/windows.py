"""The real Windows runtime and the Windows build of clrlens, for running under Wine."""

import functools
import shlex
import shutil
from pathlib import Path

from .cache import cached
from .dotnet import CORE, LATEST, OLDEST, Runtime, _link_files
from .paths import BUILD, CACHE, PROGRAMS
from .process import run

RID = "win-x64"
PROGRAM = BUILD / "windows/bin/clrlens.exe"


def compile_library(source: Path, *flags: str) -> Path:
    """Builds one C file as a DLL. `flags` may name files that are made beside it."""
    name = f"{source.stem}.dll"
    return cached(name, [source, flags], lambda folder: run(
        "x86_64-w64-mingw32-gcc", "-O2", "-shared", "-s", "-o", name, source, *flags,
        cwd=folder)) / name


class WindowsRuntime(Runtime):
    """A .NET installation for Windows. Its `dotnet` comes from scripts/windows."""

    def _install(self, root: Path) -> None:
        pack = self.package(f"{CORE}.Runtime.{RID}") / "runtimes" / RID
        framework = root / "shared" / CORE / self.version
        for part in [*pack.glob("lib/*"), *pack.glob("native")]:
            _link_files(part, framework)
        resolver = root / "host/fxr" / self.version
        resolver.mkdir(parents=True)
        (framework / "hostfxr.dll").rename(resolver / "hostfxr.dll")
        shutil.copy(CACHE / "win-64/dotnet/dotnet.exe", root)
        shutil.copy(compile_library(PROGRAMS / "windows/libc.c"), framework)

    @functools.cached_property
    def root(self) -> Path:
        return cached(f"dotnet-{self.version}", [RID, PROGRAMS / "windows/libc.c"], self._install)

    @property
    def dotnet(self) -> Path:
        return self.root / "dotnet.exe"

    @property
    def aspnet_framework(self) -> Path:
        return self.framework

    @property
    def hosts(self) -> Path:
        return self.package(f"{CORE}.Host.{RID}") / "runtimes" / RID / "native"


WINDOWS_OLDEST, WINDOWS_LATEST = WindowsRuntime(OLDEST.version), WindowsRuntime(LATEST.version)


def wine_wrapper(program: Path) -> Path:
    """A script that runs the program under Wine, and so can stand where a Linux program would."""
    def write(folder: Path) -> None:
        (folder / "run").write_text(f'#!/bin/sh\nexec wine {shlex.quote(str(program))} "$@"\n')
        (folder / "run").chmod(0o755)

    return cached("wine-wrapper", [str(program)], write) / "run"
