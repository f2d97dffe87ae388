"""Each command that reads a recording, an image or a run: on a tiny input, a usual one and ten
times that. Neither time nor memory may grow faster than the input."""

import contextlib
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from framework import MB, Figures, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, LATEST, Assembly, cached, compile_csharp, crossgen, run, tool
from harness.described import MS, described, row
from harness.process import Word

SIZES = {"Tiny": 1, "Usual": 100, "Ten times": 1000}  # in units of:
METHODS = 20
SAMPLES = 300
# A table that doubles, or outgrows a cache, costs somewhat more than its share.
ALLOWED_GROWTH = 15


def program(units: int) -> Assembly:
    """A precompiled program with a class for each unit, which calls every method once."""
    methods = "".join(f"""    static int Step{n}(int value)
    {{
        if (value % {n + 2} == 0)
            return value / 2 + {n};
        return value * 3 + 1;
    }}
""" for n in range(METHODS))
    steps = "".join(f"        value = Step{n}(value);\n" for n in range(METHODS))
    source = "int value = 7;\n" + "".join(
        f"value = Part{n}.Run(value);\n" for n in range(units)) + "".join(
        f"static class Part{n}\n{{\n{methods}    public static int Run(int value)\n    {{\n"
        f"{steps}        return value;\n    }}\n}}\n" for n in range(units))
    folder = cached("Parts-source", [source], lambda place: (place / "Parts.cs").write_text(source))
    return crossgen(compile_csharp(folder / "Parts.cs"))


def synthetic_recording(units: int, seed: int) -> Path:
    """Samples, functions, threads, modules, compilations and pauses all grow with the units."""
    rows = []
    for n in range(units):
        rows += [row("module", name=f"Part{n}.dll", image="used", reason="used"),
                 row("gc", time=n * SAMPLES * MS, duration=MS, generation=n % 3)]
        rows += [row("jit", function=f"Part{n}.Step{m}(int)", time=n * MS, duration=MS)
                 for m in range(METHODS)]
    rows.append(row("random", samples=units * SAMPLES, functions=units * METHODS,
                    threads=1 + units // 10, seed=seed))
    return described(*rows, path=f"{units}-{seed}.clens").path


def jobs(units: int) -> dict[str, list[Word]]:
    before, after = (synthetic_recording(units, seed) for seed in (1, 2))
    image = program(units)
    command = LATEST.command(image)
    traced, covered = f"{units}-traced.clens", f"{units}.json"
    return {
        **{f"report --view {view}": ["report", before, "--view", view]
           for view in ("functions", "modules", "tree", "callers", "threads", "runtime")},
        **{f"report --format {form}": ["report", before, "--format", form]
           for form in ("json", "csv")},
        **{f"export --format {form}": ["export", before, "--format", form, "-o", "out"]
           for form in ("html", "folded", "pprof", "speedscope", "firefox")},
        **{f"diff --format {form}": ["diff", before, after, "--format", form, "-o", "out"]
           for form in ("text", "json", "html")},
        "images --methods": ["images", before, "--methods"],
        "symbols status": ["symbols", "status", before],
        **{f"symbols create --format {form}": ["symbols", "create", image, "--format", form,
                                               "-o", "store"] for form in ("pdb", "r2rmap")},
        "symbols lookup": ["symbols", "lookup", image, first_method(image)],
        # From here on, each may read what an earlier one wrote.
        "trace": ["trace", "--include", "[Parts]*", "-o", traced, "--", *command],
        "report --view lines": ["report", traced, "--view", "lines"],
        "export --lines": ["export", traced, "--lines", "--format", "folded", "-o", "out"],
        "export --format html, with source": ["export", traced, "--format", "html", "-o", "out"],
        "cover": ["cover", "--", *command],
        "cover --counts": ["cover", "--counts", "-o", covered, "--", *command],
        **{f"cover --merge-with --format {form}":
           ["cover", "--merge-with", covered, "--format", form, "-o", "out"]
           for form in ("cobertura", "lcov", "opencover", "html")}}


def first_method(image: Assembly) -> str:
    return hex(int(run(tool("image_dump"), "code", image).stdout.split("\t", 2)[1]))


def run_job(words: list[Word]) -> Figures:
    shutil.rmtree("store", ignore_errors=True)
    return timed(CLRLENS, *words)


def main() -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--figure", choices=["wall", "cpu"], default="wall",
                        help="the time to show; CPU time holds up better on a busy machine")
    arguments = parser.parse_args()
    by_size = {size: jobs(units) for size, units in SIZES.items()}
    rows, growths = [], dict[str, dict[str, float]](Time={}, Memory={})
    for name in by_size["Tiny"]:
        result = interleave({size: partial(run_job, each[name]) for size, each in by_size.items()},
                            arguments.rounds, warm_up=False)
        for what, figure in [("Time", arguments.figure), ("Memory", "peak")]:
            growths[what][name] = result["Ten times"][figure].over(result["Usual"][figure]).median
        rows.append([f"`{name}`", *(f"{figures[arguments.figure].show(' ms', 1e3, 0)}, "
                                    f"{figures['peak'].median / MB:.0f} MB"
                                    for figures in result.values()),
                     *(f"{growth[name]:.1f}×" for growth in growths.values())])
    sizes = [f"{size}: {units * SAMPLES:,} samples or {units * METHODS:,} methods"
             for size, units in SIZES.items()]
    print_table("Time and peak memory", ["Command", *sizes, "Time grows", "Memory grows"], rows)
    targets = Targets()
    for what, growth in growths.items():
        worst = max(growth, key=growth.__getitem__)
        targets.at_most(f"{what} for ten times the input, at worst: `{worst}`", growth[worst],
                        ALLOWED_GROWTH)
    return targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        sys.exit(main())
