"""The SDK, and the pinned runtimes and packages that come from NuGet."""

import functools
import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .cache import cached
from .paths import CACHE, ROOT
from .process import Word, run

ARCH = "arm64" if platform.machine() in ("aarch64", "arm64") else "x64"
RID = f"linux-{ARCH}"
CORE = "Microsoft.NETCore.App"
ASPNET = "Microsoft.AspNetCore.App"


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
    """The newest SDK of the `dotnet` on PATH, or the one that scripts/setup fetched."""
    listing = run(ROOT / "scripts/with-dotnet", "dotnet", "--list-sdks",
                  env={"CLRLENS_DEV_CACHE": CACHE}).stdout
    version, place = listing.splitlines()[-1].split(" ", 1)
    sdks = Path(place.strip("[]"))
    return Sdk(sdks.parent / "dotnet", version, sdks / version)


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
        run(sdk().dotnet, "restore", "--disable-build-servers", "--packages", packages,
            cwd=folder, timeout=1200)

    package = packages / name.lower() / version.lower()
    # NuGet writes this file last.
    if not (package / ".nupkg.metadata").exists():
        cached(f"restore-{name}", [version], restore)
    return package


def dotnet_tool(name: str, version: str, entry: str | None = None) -> list[Word]:
    """The command that runs a .NET tool, whose assembly is `entry` or else NAME.dll."""
    found = sorted(nuget_package(name, version).glob(f"tools/*/any/{entry or name + '.dll'}"))
    return [sdk().dotnet, "exec", "--roll-forward", "Major", found[-1]]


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
        return self.package(f"{CORE}.Crossgen2.{RID}") / "tools/crossgen2"

    def references(self, aspnet: bool = False) -> list[Path]:
        packs = [CORE, ASPNET] if aspnet else [CORE]
        return [file for name in packs
                for file in sorted(self.package(f"{name}.Ref").glob("ref/*/*.dll"))]

    def command(self, program: "os.PathLike[str]", *arguments: Word) -> list[Word]:
        return [self.dotnet, Path(program), *arguments]


RUNTIMES = {runtime.major: runtime
            for runtime in map(Runtime, ["8.0.31", "9.0.20", "10.0.12"])}
OLDEST = RUNTIMES[min(RUNTIMES)]
LATEST = RUNTIMES[max(RUNTIMES)]


def install_all() -> None:
    """Fetches ahead of the tests what they would otherwise fetch on first use."""
    for runtime in RUNTIMES.values():
        for path in (runtime.dotnet, runtime.hosts, runtime.crossgen2, *runtime.references(True)):
            if not path.exists():
                sys.exit(f"setup: {path} is missing; delete {CACHE} and run this again")
