"""Symbol files for the core library, beside the time that crossgen2 needs to make its map."""

import functools
import shutil
import tempfile
from pathlib import Path

from framework import MB, Figures, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, LATEST, RUNTIMES, Runtime, run, sdk, tool
from harness.image_maps import compare_with_crossgen, recompile_command

CORE_LIBRARY = LATEST.framework / "System.Private.CoreLib.dll"


def create(image: Path, store: Path, *options: str) -> Figures:
    shutil.rmtree(store, ignore_errors=True)
    return timed(CLRLENS, "symbols", "create", image, "-o", store, *options)


def reader_times(image: Path) -> Figures:
    index, name = map(float, run(tool("image_dump"), "time", image).stdout.split())
    return {"index": index, "name": name}


def compare_framework(runtime: Runtime, folder: Path) -> int:
    """Precompiles each assembly anew, and gives how many methods agreed with crossgen2's maps."""
    count = 0
    for assembly in sorted(runtime.framework.glob("*.dll")):
        if run(tool("image_dump"), "code", assembly).stdout:
            run(*recompile_command(assembly, runtime, folder), timeout=1200)
            count += compare_with_crossgen(folder / assembly.name, folder / "store",
                                           "-r", runtime.framework)
    return count


def main(folder: Path) -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--whole-framework", action="store_true",
                        help="instead, compare maps for every assembly of each runtime (minutes)")
    options = parser.parse_args()
    if options.whole_framework:
        rows = [[runtime, compare_framework(runtime, folder)] for runtime in RUNTIMES.values()]
        print_table("Methods that agree with crossgen2's maps", ["Runtime", "Methods"], rows)
        return 0

    store = folder / "store"
    address = hex(int(run(tool("image_dump"), "code", CORE_LIBRARY).stdout.split("\t", 2)[1]))
    compiler = sdk().folder / "FSharp/FSharp.Compiler.Service.dll"
    pdb, r2rmap, peer = "Core library, PDB", "Core library, r2rmap", "Core library, crossgen2's map"
    result = interleave({
        pdb: lambda: create(CORE_LIBRARY, store),
        r2rmap: lambda: create(CORE_LIBRARY, store, "--format", "r2rmap"),
        peer: lambda: timed(*recompile_command(CORE_LIBRARY, LATEST, folder)),
        "Whole framework, PDBs": lambda: create(LATEST.framework, store),
        "F# compiler, PDB with lines": lambda: create(compiler, store),
        "Core library, one look-up": lambda: timed(CLRLENS, "symbols", "lookup", CORE_LIBRARY,
                                                   address),
    }, options.rounds, warm_up=False)
    print_table("Symbol files", ["Job", "Time", "Memory"],
                [[name, figures["wall"].show(" s", digits=3),
                  figures["peak"].show(" MB", 1 / MB, 0)]
                 for name, figures in result.items()])

    readers = interleave({image.name: functools.partial(reader_times, image)
                          for image in (CORE_LIBRARY, compiler)}, options.rounds * 3)
    print_table("Readers", ["Image", "Indexing its code", "Naming one method"],
                [[name, figures["index"].show(" ms", 1e3), figures["name"].show(" µs", 1e6)]
                 for name, figures in readers.items()])

    targets = Targets()
    for name in (pdb, r2rmap):
        ratio = result[name]["wall"].over(result[peer]["wall"])
        targets.at_most(f"{name}, against crossgen2", ratio.median, 0.1)
    agreed = compare_with_crossgen(folder / CORE_LIBRARY.name, store)
    targets.at_least("Methods, all as in crossgen2's map", agreed / 1000, 30, " thousand")
    return targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        raise SystemExit(main(Path(temporary)))
