"""Other systems' libraries, unpacked into the cache. Nothing here changes this machine's own."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from .cache import cached
from .paths import ROOT
from .process import run


def debian_root(architecture: str, packages: Sequence[str]) -> Path:
    """The packages and all that they depend on, from the sources that this machine uses."""
    def unpack(folder: Path) -> None:
        state = folder / "apt"
        (state / "lists/partial").mkdir(parents=True)
        (state / "archives/partial").mkdir(parents=True)
        (state / "status").touch()
        settings = {"APT::Architecture": architecture, "APT::Architectures": architecture,
                    "Dir::State": state, "Dir::State::status": state / "status",
                    "Dir::Cache": state, "Debug::NoLocking": 1, "APT::Sandbox::User": "root"}
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        # One unreachable source fails the update, though the others may hold all that we need.
        run(*apt, "update", status=None, timeout=1200)
        run(*apt, "install", "--download-only", "--no-install-recommends", "-y", *packages,
            timeout=1200)
        root = folder / "root"
        for name in ("bin", "lib", "sbin"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        for package in state.glob("archives/*.deb"):
            run("bash", "-o", "pipefail", "-c",
                'dpkg-deb --fsys-tarfile "$0" | tar -x --keep-directory-symlink -C "$1"',
                package, root)
        shutil.rmtree(state)
        run("find", root, "-lname", "/*", "-exec", "sh", "-c",
            'for link; do ln -sfnr "$0$(readlink "$link")" "$link"; done', root, "{}", "+")

    return cached(f"debian-{architecture}", [sorted(packages)], unpack) / "root"


def arm64_sysroot() -> Path:
    """What building for arm64 needs, and what .NET needs to run there."""
    wanted = [line for file in ROOT.glob("scripts/packages/*.build.txt")
              for line in file.read_text().split() if line.endswith("-dev")]
    return debian_root("arm64", [*wanted, "libstdc++6"])
