"""Compiling, precompiling and bundling C# programs, without MSBuild and through the cache."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import cached
from .dotnet import ARCH, ASPNET, CORE, LATEST, OLDEST, RID, Runtime, sdk
from .paths import PROGRAMS
from .process import Word, run

# An input of every build, so that a change to the recipes takes effect.
_RECIPES = Path(__file__)


@dataclass(frozen=True)
class Assembly:
    """A compiled assembly in a folder with all that it needs. It can be used as a path."""

    path: Path
    sources: tuple[Path, ...]  # the copies that the PDB names

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def pdb(self) -> Path:
        return self.path.with_suffix(".pdb")

    def copy_to(self, folder: Path) -> "Assembly":
        """Copies the whole folder, for a test that changes or removes a file."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Assembly(folder / self.path.name, self.sources)


def _files(folder: Path, pattern: str = "*") -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.is_file())


def _write_runtime_config(file: Path, options: dict[str, object]) -> None:
    # Invariant globalization, so that a machine needs no ICU.
    properties = {"configProperties": {"System.Globalization.Invariant": True}}
    file.write_text(json.dumps({"runtimeOptions": options | properties}))


def compile_csharp(*sources: str | Path, name: str | None = None, library: bool = False,
                   optimize: bool = True, pdb: str | None = "portable",
                   references: Sequence[Assembly | Path] = (), aspnet: bool = False,
                   target: Runtime = OLDEST, flags: Sequence[str] = ()) -> Assembly:
    """Compiles files (relative ones are in tests/programs) for `target` and every later runtime.

    The assembly is named after the first file. `pdb` is "portable", "embedded" or None.
    References are copied beside it with their PDBs. `flags` go to csc.
    """
    files = [PROGRAMS / source for source in sources]
    stem = name or files[0].stem
    libraries = [Path(reference) for reference in references]
    options = ["-nologo", "-noconfig", "-deterministic", "-unsafe", "-langversion:latest",
               f"-target:{'library' if library else 'exe'}",
               "-optimize+" if optimize else "-define:DEBUG",
               f"-debug:{pdb}" if pdb else "-debug-", *flags]

    def build(folder: Path) -> None:
        out = folder / "out"
        out.mkdir()
        (folder / "src").mkdir()
        copies = [shutil.copy(file, folder / "src") for file in files]
        for file in libraries:
            for companion in filter(Path.exists, [file, file.with_suffix(".pdb")]):
                shutil.copy(companion, out)
        run(sdk().dotnet, sdk().csc, *options, f"-out:{out / stem}.dll", *copies,
            *(f"-r:{file}" for file in target.references(aspnet) + libraries),
            env={"DOTNET_TieredPGO": 0})
        if not library:
            framework = {"name": ASPNET if aspnet else CORE, "version": f"{target.major}.0.0"}
            _write_runtime_config(out / f"{stem}.runtimeconfig.json",
                                  {"framework": framework, "rollForward": "Major"})

    built = cached(stem, [_RECIPES, sdk().version, target, aspnet, options, *files, *libraries],
                   build)
    return Assembly(built / "out" / f"{stem}.dll",
                    tuple(built / "src" / file.name for file in files))


def crossgen(assembly: Assembly, runtime: Runtime = LATEST, *, os: str = "linux",
             arch: str = ARCH, composite: bool = False, map: bool = False,
             flags: Sequence[str] = ()) -> Assembly:
    """Precompiles every assembly in the folder of `assembly`, which then runs on `runtime` only.

    A composite image is NAME.r2r.dll. `map` leaves crossgen2's text and CSV maps beside each
    image. `flags` go to crossgen2, which runs in the output folder.
    """
    inputs = _files(assembly.folder, "*.dll")
    options = ["-O", "--targetos", os, "--targetarch", arch,
               *(["--map", "--mapcsv"] if map else []), *flags]

    def build(folder: Path) -> None:
        for file in set(_files(assembly.folder)) - set(inputs):
            shutil.copy(file, folder)
        command: list[Word] = [runtime.crossgen2, *options, "-r", runtime.framework / "*.dll",
                               "-r", runtime.aspnet_framework / "*.dll"]
        if composite:
            image = folder / f"{assembly.path.stem}.r2r.dll"
            run(*command, "--composite", "-o", image, *inputs, cwd=folder)
            return
        for file in inputs:
            run(*command, "-r", assembly.folder / "*.dll", "-o", folder / file.name, file,
                cwd=folder)

    built = cached(f"{assembly.path.stem}-r2r",
                   [_RECIPES, runtime, options, composite, *_files(assembly.folder)], build)
    return Assembly(built / assembly.path.name, assembly.sources)


def _stage_runtime(stage: Path, stem: str, runtime: Runtime) -> None:
    """Adds what `dotnet publish --self-contained` would: the framework, and a list of it all."""
    for file in _files(runtime.framework, "*.dll"):
        shutil.copy(file, stage)
    _write_runtime_config(stage / f"{stem}.runtimeconfig.json",
                          {"includedFrameworks": [{"name": CORE, "version": runtime.version}]})
    target = f".NETCoreApp,Version=v{runtime.major}.0/{RID}"
    assemblies: dict[str, object] = {file.name: {} for file in _files(stage, "*.dll")}
    (stage / f"{stem}.deps.json").write_text(json.dumps({
        "runtimeTarget": {"name": target},
        "targets": {target: {f"{stem}/1.0.0": {"runtime": assemblies}}},
        "libraries": {f"{stem}/1.0.0": {"type": "project", "serviceable": False, "sha512": ""}},
    }))


def single_file(assembly: Assembly, runtime: Runtime = LATEST, *, self_contained: bool = False,
                compressed: bool = False) -> Path:
    """Bundles the folder of `assembly` into one executable, with the SDK's own bundler.

    Only a self-contained bundle can be compressed. Any other needs DOTNET_ROOT=runtime.root.
    """
    self_contained |= compressed
    stem = assembly.path.stem
    bundler = compile_csharp(Path(__file__).with_name("Bundle.cs"), target=LATEST,
                             references=[sdk().folder / "Microsoft.NET.HostModel.dll"])

    def build(folder: Path) -> None:
        stage = assembly.copy_to(folder / "stage").folder
        if self_contained:
            _stage_runtime(stage, stem, runtime)
        host = runtime.hosts / ("singlefilehost" if self_contained else "apphost")
        run(*LATEST.command(bundler, host, stage, stem, folder, runtime.version, str(compressed)))
        shutil.rmtree(stage)

    inputs = [_RECIPES, runtime, self_contained, compressed, bundler.path,
              *_files(assembly.folder)]
    return cached(f"{stem}-bundle", inputs, build) / stem
