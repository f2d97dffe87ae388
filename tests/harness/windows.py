"""The real Windows runtime and the Windows build of clrlens, for running under Wine."""

import functools
import os
import shlex
import shutil
import struct
from pathlib import Path

from .cache import cached
from .dotnet import CORE, LATEST, OLDEST, Runtime, link_files
from .paths import BUILD, CACHE, PROGRAMS
from .process import Word, run
from .wine import windows_path

RID = "win-x64"
PROGRAM = BUILD / "windows/bin/clrlens.exe"


def compile_library(source: Path) -> Path:
    """Builds one C file as a DLL, with a PDB beside it. GCC cannot write a whole one."""
    name = f"{source.stem}.dll"

    def build(folder: Path) -> None:
        libgcc = Path(run("x86_64-w64-mingw32-gcc", "-print-libgcc-file-name").stdout.strip())
        run("clang", "--target=x86_64-w64-mingw32", "-O2", "-g", "-gcodeview", "-shared",
            "-fuse-ld=lld", "-L", libgcc.parent, f"-Wl,--pdb={source.stem}.pdb", "-o", name, source,
            cwd=folder)

    return cached(name, [Path(__file__), source], build) / name


def _rebase(library: Path, address: int) -> None:
    """Changes where a DLL prefers to be loaded, as the loader does when it picks another place."""
    image = bytearray(library.read_bytes())
    [header] = struct.unpack_from("<I", image, 0x3c)
    count, optional_size = struct.unpack_from("<H12xH", image, header + 6)
    sections = [struct.unpack_from("<12x3I", image, header + 24 + optional_size + 40 * index)
                for index in range(count)]

    def offset_of(rva: int) -> int:
        return int(next(rva - start + at for start, size, at in sections if rva < start + size))

    [base] = struct.unpack_from("<Q", image, header + 48)
    places = [header + 48]
    table, size = struct.unpack_from("<II", image, header + 176)
    block = offset_of(table)
    while block < offset_of(table) + size:
        page, length = struct.unpack_from("<II", image, block)
        entries = struct.unpack_from(f"<{length // 2 - 4}H", image, block + 8)
        places += [offset_of(page + entry % 4096) for entry in entries if entry >> 12]
        block += length
    for place in places:
        [value] = struct.unpack_from("<Q", image, place)
        struct.pack_into("<Q", image, place, value + address - base)
    library.unlink()  # it is a link to the package's file
    library.write_bytes(image)


class WindowsRuntime(Runtime):
    """A .NET installation for Windows. Its `dotnet` comes from scripts/windows."""

    def _install(self, root: Path) -> None:
        pack = self.package(f"{CORE}.Runtime.{RID}") / "runtimes" / RID
        framework = root / "shared" / CORE / self.version
        for part in [*pack.glob("lib/*"), *pack.glob("native")]:
            link_files(part, framework)
        resolver = root / "host/fxr" / self.version
        resolver.mkdir(parents=True)
        (framework / "hostfxr.dll").rename(resolver / "hostfxr.dll")
        # Windows loads it high. Wine would load it below 2 GB, with the JIT's code beside it, and
        # there the JIT fails on some methods, and the runtime later crashes, with no profiler too.
        _rebase(framework / "coreclr.dll", 0x7e00_0000_0000)
        shutil.copy(CACHE / "win-64/dotnet/dotnet.exe", root)
        shutil.copy(compile_library(PROGRAMS / "windows/libc.c"), framework)

    @functools.cached_property
    def root(self) -> Path:
        return cached(f"dotnet-{self.version}", [Path(__file__), PROGRAMS / "windows/libc.c"],
                      self._install)

    @property
    def dotnet(self) -> Path:
        return self.root / "dotnet.exe"

    def command(self, program: "os.PathLike[str]", *arguments: Word) -> list[Word]:
        """.NET takes a path for absolute only if it has a drive."""
        return [self.dotnet, Path(program), *(windows_path(Path(word))
                                              if isinstance(word, os.PathLike) else word
                                              for word in arguments)]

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
