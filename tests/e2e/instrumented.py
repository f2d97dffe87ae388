"""What the tests of cover and trace share."""

import json
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path

from harness import PROGRAMS, RUNTIMES, Assembly, cached, clrlens, compile_csharp, run, sdk
from harness.dotnet import ilasm

MODES = {"hits": ["cover"], "counts": ["cover", "--counts"], "trace": ["trace", "--include", "*"]}
RUNTIME_ASYNC = "-features:runtime-async=on"
FSHARP_CORE = "lib/netstandard2.1/FSharp.Core.dll"


def scenes(optimize=True):
    return compile_csharp("cover/Scenes.cs", optimize=optimize)


def shop(**options):
    return compile_csharp("cover/Shop.cs", "cover/Shop.g.cs", library=True, **options)


def customer(**options):
    return compile_csharp("cover/Customer.cs", references=[shop(**options)], **options)


def starts():
    """A copy, in the working folder, that lacks the library which it refers to."""
    program = compile_csharp("cover/Starts.cs", "cover/Starts.g.cs", references=[shop()])
    program = program.copy_to(Path("starts").resolve())
    (program.folder / "Shop.dll").unlink()
    return program


def assembled(name, debug="-debug=opt"):
    """A program that is written in IL."""
    source = PROGRAMS / f"cover/{name}.il"

    def build(folder):
        text = source.read_text().replace(f"'{source.name}'", f"'{folder / source.name}'")
        (folder / source.name).write_text(text)
        run(ilasm(), "-quiet", "-exe", debug, f"-output={name}.dll", source.name, cwd=folder)
        shutil.copy(scenes().folder / "Scenes.runtimeconfig.json",
                    folder / f"{name}.runtimeconfig.json")

    folder = cached(name, [source, debug], build)
    return Assembly(folder / f"{name}.dll", (folder / source.name,))


def unusual():
    return assembled("Unusual")


def fsharp(optimize, name="Parcels", library=None, flags=()):
    """A program, which may have a library of its own."""
    compiler, sign = sdk().folder / "FSharp", "+" if optimize else "-"
    units = {library: "--target:library", name: f"-r:{library}.dll"} if library else {
        name: "--target:exe"}
    sources = [PROGRAMS / f"cover/{unit}.fs" for unit in units]

    def build(folder):
        shutil.copy(scenes().folder / "Scenes.runtimeconfig.json",
                    folder / f"{name}.runtimeconfig.json")
        # The compiler's own FSharp.Core needs .NET 10.
        core = folder / "FSharp.Core.dll"
        with zipfile.ZipFile(next(compiler.glob("library-packs/FSharp.Core.*.nupkg"))) as package:
            core.write_bytes(package.read(FSHARP_CORE))
        for source in sources:
            shutil.copy(source, folder)
            run(sdk().dotnet, compiler / "fsc.dll", "--nologo", "--noframework",
                "--targetprofile:netcore", "--debug:portable", f"--optimize{sign}",
                f"--tailcalls{sign}", f"-o:{source.stem}.dll", units[source.stem], *flags,
                source.name, *(f"-r:{file}" for file in [core, *RUNTIMES[8].references()]),
                cwd=folder)

    inputs = [*sources, sdk().version, RUNTIMES[8], optimize, FSHARP_CORE, *flags]
    return cached(name, inputs, build) / f"{name}.dll"


def lines_marked(source, mark):
    """The numbers of the lines that end in the comment `mark`."""
    lines = (PROGRAMS / "cover" / source).read_text().splitlines()
    found = [number for number, line in enumerate(lines, 1)
             if line.endswith((f"// {mark}", f"' {mark}"))]
    assert found
    return found


def read_lcov(path):
    """Hits by file, then line."""
    files = {}
    for record in Path(path).read_text().split("end_of_record")[:-1]:
        files.setdefault(re.search(r"^SF:(.*)$", record, re.M)[1], {}).update(
            (int(line), int(hits)) for line, hits in re.findall(r"^DA:(\d+),(\d+)", record, re.M))
    return files


class Covered:
    """A run of cover, read back from its JSON and LCOV."""

    def __init__(self, command, *options, **run_options):
        self.result = clrlens("cover", "-o", "out.json", "-o", "out.info", *options,
                              *(["--", *command] if command else []), **run_options)
        self.json = json.loads(Path("out.json").read_text())
        self.modules = {module["name"]: module for module in self.json["modules"]}
        self.methods = {f"{method['class']}.{method['key']}": method
                        for module in self.json["modules"] for method in module["methods"]}
        self.files = {Path(path).name: hits for path, hits in read_lcov("out.info").items()}

    def hits(self, source, mark):
        """The hits of the one marked line, or None if it is not in the report."""
        [line] = lines_marked(source, mark)
        return self.files[source].get(line)

    def gaps(self):
        """The lines that did not run, or that have an outcome which was not taken."""
        return sorted({line for hits in self.files.values() for line in hits if not hits[line]} |
                      {way[1] for method in self.methods.values() for way in method["branches"]
                       if not way[-1]})


class Traced:
    """A run of trace, read back through report."""

    def __init__(self, command, *options, **run_options):
        self.result = clrlens("trace", "-o", "out.clens", *options, "--", *command, **run_options)
        self.functions = {row["name"]: row for row in self.report("functions")["functions"]}
        self.calls = {name: row["calls"] for name, row in self.functions.items()}

    def report(self, view, *options):
        return json.loads(clrlens("report", "out.clens", "--view", view, "--format", "json",
                                  *options).stdout)

    def tree(self, *options):
        """Calls by path, where a path is a tuple of bare method names."""
        calls, path = Counter(), []
        for row in self.report("tree", "--min", "0", *options)["tree"]:
            path[row["depth"]:] = [row["name"].split("(")[0].split(".")[-1]]
            calls[tuple(path)] += row["calls"]
        return calls
