"""The SDK, and the pinned runtimes and packages that come from NuGet."""

import functools
import os
import platform
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .cache import cached
from .paths import CACHE
from .process import Word, run
from .sysroots import debian_root

ARCH = "arm64" if platform.machine() in ("aarch64", "arm64") else "x64"
RID = f"linux-{ARCH}"
CORE = "Microsoft.NETCore.App"
ASPNET = "Microsoft.AspNetCore.App"
# QEMU keeps a record for each page reserved, and does not see code written through a second
# mapping.
QEMU_SETTINGS = ["DOTNET_GCHeapHardLimit=10000000", "DOTNET_EnableWriteXorExecute=0"]

# Keeps the SDK quiet and off the network, however the tests were started.
os.environ.update(DOTNET_NOLOGO="1", DOTNET_CLI_TELEMETRY_OPTOUT="1")


@dataclass(frozen=True)
class Sdk:
    dotnet: Path
    version: str
    folder: Path  # .../sdk/VERSION

    @property
    def csc(self) -> Path:
        return self.folder / "Roslyn/bincore/csc.dll"


@functools.cache
def sdk() -> Sdk:
    """The newest SDK of the `dotnet` on PATH."""
    listing = run("dotnet", "--list-sdks").stdout
    version, place = listing.splitlines()[-1].split(" ", 1)
    sdks = Path(place.strip("[]"))
    return Sdk(sdks.parent / "dotnet", version, sdks / version)


class NotInFeed(Exception):
    """The feed answered, and has no such package or version."""


@functools.cache
def nuget_package(name: str, version: str) -> Path:
    """The unpacked package, without its dependencies."""
    packages = CACHE / "nuget"

    def restore(folder: Path) -> None:
        print(f"setup: fetching {name} {version} from NuGet", file=sys.stderr)
        (folder / "fetch.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net{sdk().version.split(".")[0]}.0</TargetFramework>
    <DisableImplicitFrameworkReferences>true</DisableImplicitFrameworkReferences>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup><PackageDownload Include="{name}" Version="[{version}]" /></ItemGroup>
</Project>
""")
        result = run(sdk().dotnet, "restore", "--disable-build-servers", "--packages", packages,
                     cwd=folder, timeout=1200, status=None)
        if result.returncode != 0:
            is_absent = "NU1101" in result.stdout or "NU1102" in result.stdout
            raise (NotInFeed if is_absent else AssertionError)(result.stdout + result.stderr)

    package = packages / name.lower() / version.lower()
    # NuGet writes this file last.
    if not (package / ".nupkg.metadata").exists():
        cached(f"restore-{name}", [version], restore)
    return package


def dotnet_tool(name: str, version: str, entry: str | None = None) -> list[Word]:
    """The command that runs a .NET tool, whose assembly is `entry` or else NAME.dll."""
    found = sorted(nuget_package(name, version).glob(f"tools/*/any/{entry or name + '.dll'}"))
    return [sdk().dotnet, "exec", "--roll-forward", "Major", found[-1]]


def native_tool(package: str, version: str, path: str, rid: str = RID) -> Path:
    """A program from a package that is made for each platform. `{rid}` stands for that.

    Some mirrors of NuGet hold such packages for x64 alone. That one then runs under QEMU.
    """
    def program(platform_id: str) -> Path:
        folder = nuget_package(package.format(rid=platform_id), version)
        found = folder / path.format(rid=platform_id)
        found.chmod(0o755)
        return found

    def write_launcher(folder: Path) -> None:
        command: list[Word]
        try:
            command = [program(rid)]
        except NotInFeed:
            print(f"setup: NuGet has no {package.format(rid=rid)} {version}; "
                  "the one for x64 will run under QEMU", file=sys.stderr)
            libraries = debian_root("amd64", ["libssl-dev", "libstdc++6", "zlib1g"])
            command = ["env", *QEMU_SETTINGS, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
                       "qemu-x86_64", "-L", libraries, program("linux-x64")]
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        (folder / name).chmod(0o755)

    name = Path(path).name
    return cached(name, [Path(__file__), package, version, rid], write_launcher) / name


def ilasm() -> Path:
    return native_tool("runtime.{rid}.Microsoft.NETCore.ILAsm", LATEST.version,
                       "runtimes/{rid}/native/ilasm")


def link_files(source: Path, destination: Path) -> None:
    # Hard links, since the host resolves symbolic ones and would then look in the package.
    destination.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        if file.is_file():
            os.link(file, destination / file.name)


@dataclass(frozen=True)
class Runtime:
    """A .NET installation that holds one version, with ASP.NET Core."""

    version: str

    @property
    def major(self) -> int:
        return int(self.version.split(".")[0])

    def __str__(self) -> str:
        return f"net{self.major}"

    def package(self, name: str) -> Path:
        return nuget_package(name, self.version)

    def _unpack(self, root: Path, rid: str, *frameworks: str) -> None:
        for name in frameworks:
            pack = self.package(f"{name}.Runtime.{rid}") / "runtimes" / rid
            for part in [*pack.glob("lib/*"), *pack.glob("native")]:
                link_files(part, root / "shared" / name / self.version)
        resolver = root / "host/fxr" / self.version
        resolver.mkdir(parents=True)
        (root / "shared" / CORE / self.version / "libhostfxr.so").rename(
            resolver / "libhostfxr.so")

    def _install(self, root: Path) -> None:
        self._unpack(root, RID, CORE, ASPNET)
        shutil.copy(sdk().dotnet, root)

    def foreign_root(self, rid: str) -> Path:
        """A DOTNET_ROOT for another kind of Linux. It has no `dotnet` and no ASP.NET Core."""
        return cached(f"dotnet-{self.version}-{rid}", [],
                      lambda root: self._unpack(root, rid, CORE))

    @functools.cached_property
    def root(self) -> Path:
        """What DOTNET_ROOT would name."""
        return cached(f"dotnet-{self.version}", [RID], self._install)

    @property
    def dotnet(self) -> Path:
        return self.root / "dotnet"

    @property
    def framework(self) -> Path:
        return self.root / "shared" / CORE / self.version

    @property
    def aspnet_framework(self) -> Path:
        return self.root / "shared" / ASPNET / self.version

    @property
    def hosts(self) -> Path:
        """The folder of `apphost` and `singlefilehost`."""
        return self.package(f"{CORE}.Host.{RID}") / "runtimes" / RID / "native"

    @property
    def crossgen2(self) -> Path:
        return native_tool(CORE + ".Crossgen2.{rid}", self.version, "tools/crossgen2")

    def references(self, aspnet: bool = False) -> list[Path]:
        packs = [CORE, ASPNET] if aspnet else [CORE]
        return [file for name in packs
                for file in sorted(self.package(f"{name}.Ref").glob("ref/*/*.dll"))]

    def command(self, program: "os.PathLike[str]", *arguments: Word) -> list[Word]:
        return [self.dotnet, Path(program), *arguments]


RUNTIMES = {runtime.major: runtime
            for runtime in map(Runtime, ["8.0.34", "9.0.23", "10.0.15", "11.0.0"])}
OLDEST = RUNTIMES[min(RUNTIMES)]
LATEST = RUNTIMES[max(RUNTIMES)]


def install_all() -> None:
    """Fetches ahead of the tests what they would otherwise fetch on first use."""
    ilasm()
    for runtime in RUNTIMES.values():
        for path in (runtime.dotnet, runtime.hosts, runtime.crossgen2, *runtime.references(True)):
            if not path.exists():
                sys.exit(f"setup: {path} is missing; delete {CACHE} and run this again")
