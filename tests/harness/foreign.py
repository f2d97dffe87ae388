"""Microsoft's runtimes for musl and for arm64, and clrlens built for arm64."""

import fcntl
import functools
import shutil
from pathlib import Path

from .build import Assembly
from .cache import cached
from .dotnet import CORE, LATEST, QEMU_SETTINGS, Runtime
from .paths import BUILD, PROGRAMS, ROOT
from .process import Word, run
from .sysroots import arm64_sysroot

# The SHA-256 of "foobar", which a host holds where the name of its program goes.
_PLACEHOLDER = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"


def host_for(program: Assembly, rid: str, runtime: Runtime = LATEST) -> Path:
    """The executable that starts a copy of the program, made in the current folder."""
    template = runtime.package(f"{CORE}.Host.{rid}") / "runtimes" / rid / "native/apphost"
    host = program.copy_to(Path.cwd() / rid).path.with_suffix("")
    name = program.path.name.encode().ljust(len(_PLACEHOLDER), b"\0")
    host.write_bytes(template.read_bytes().replace(_PLACEHOLDER, name))
    host.chmod(0o755)
    return host


def musl_settings() -> list[Word]:
    """The start of a command that runs a host for musl on x64."""
    source = PROGRAMS / "ports/glibc_stand_ins.c"

    def build(folder: Path) -> None:
        for name in ("libstdc++.so.6", "libgcc_s.so.1"):
            shutil.copy(run("gcc", f"-print-file-name={name}").stdout.strip(), folder)
        # libstdc++ asks for glibc's loader by name, which brings this in.
        run("x86_64-linux-musl-gcc", "-shared", "-fPIC", "-O1", source,
            "-o", folder / "ld-linux-x86-64.so.2")

    libraries = cached("musl-libraries", [source], build)
    return ["env", f"LD_LIBRARY_PATH={libraries}",
            f"DOTNET_ROOT={LATEST.foreign_root('linux-musl-x64')}"]


def emulated(runtime: Runtime = LATEST) -> list[Word]:
    """The start of a command that runs an arm64 program under QEMU."""
    return ["env", *QEMU_SETTINGS, f"DOTNET_ROOT={runtime.foreign_root('linux-arm64')}",
            "qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", arm64_sysroot()]


@functools.cache
def build_for_arm64(*more_targets: str) -> Path:
    """Cross-builds the product without optimization, which is quick, and returns the program."""
    folder = BUILD / "arm64"
    folder.mkdir(exist_ok=True)
    with open(folder / "turn.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
            "--toolchain", ROOT / "cmake/arm64.cmake", f"-DCLRLENS_SYSROOT={arm64_sysroot()}",
            "-DCLRLENS_WERROR=ON")
        run("cmake", "--build", folder, "--target", "clrlens", "clrlens_agent", *more_targets,
            timeout=1200)
    return folder / "bin/clrlens"
