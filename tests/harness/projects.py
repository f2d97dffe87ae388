"""Real test projects, built once with MSBuild, and coverlet to compare with."""

import shutil
from pathlib import Path

from .cache import cached
from .dotnet import nuget_package, sdk
from .paths import CACHE, PROGRAMS
from .process import Word, run

SOURCES = PROGRAMS / "cover/projects"
BUILD_FLAGS: list[Word] = ["--disable-build-servers", f"-p:RestorePackagesPath={CACHE / 'nuget'}"]


def built_projects(target: str, configuration: str = "Debug") -> Path:
    """A copy of all the projects, in which the solution or project folder `target` is built."""

    def build(folder: Path) -> None:
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
        run(sdk().dotnet, "build", target, "-c", configuration, *BUILD_FLAGS, cwd=folder,
            timeout=1200)

    files = sorted(file for file in SOURCES.rglob("*") if file.is_file())
    return cached("projects", [sdk().version, target, configuration, *files], build)


def copy_of_tests(project: str, destination: Path, configuration: str = "Debug",
                  target: str | None = None) -> Path:
    """The test assembly in a folder of its own, since coverlet rewrites the files around it."""
    [output] = (built_projects(target or project, configuration) / project / "bin").glob("*/*")
    shutil.copytree(output, destination)
    return destination / f"{project}.dll"


def under_coverlet(tests: Path, results: Path, *options: Word, include: str = "[*]*") -> list[Word]:
    """The `dotnet test` command that leaves coverlet's coverage.info somewhere below `results`."""
    collector = nuget_package("coverlet.collector", "10.1.1") / "build/net10.0"
    settings = f"Format=lcov;ExcludeAssembliesWithoutSources=None;Include={include}"
    return [sdk().dotnet, "test", tests, *options, "--test-adapter-path", collector,
            "--results-directory", results, "--collect", f"XPlat Code Coverage;{settings}"]
