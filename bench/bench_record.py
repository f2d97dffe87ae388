"""What `clrlens record` costs at 1,000 Hz, beside dotnet-trace, its EventPipe sampler and perf."""

import contextlib
import re
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framework import (MB, Figures, Series, Targets, argument_parser, interleave, measured,
                       print_table, read_figures, timed)
from harness import (CLOCKS, CLRLENS, LATEST, compile_csharp, compiler_workload, dotnet_tool,
                     record, run)
from harness.process import Environment, Word
from harness.subjects import rootless, share_errors, subject, unnamed

BARE = "no profiler"
EVENTPIPE = "EventPipe sampler"
Results = dict[str, dict[str, Series]]


@dataclass(frozen=True)
class Profiler:
    prefix: list[Word]
    env: Environment = None
    output: str | None = None
    report: list[Word] | None = None  # prints the top functions by name
    follows_children: bool = True  # so that the program can be measured apart from the profiler


@dataclass(frozen=True)
class Workload:
    name: str
    command: list[Word]
    limit: float  # on the wall time that we add, as a share of what EventPipe adds
    repeats: int = 1  # short runs need more rounds


def ours(clock: str) -> str:
    return f"clrlens, {clock}"


def profilers() -> tuple[dict[str, Profiler], dict[str, Profiler]]:
    """Those that the targets compare, then the slower ones, which get fewer rounds."""
    close = {BARE: Profiler([])}
    for clock in CLOCKS:
        close[ours(clock)] = Profiler([CLRLENS, "record", "--clock", clock, "-o", "a.clens", "--"],
                                      output="a.clens", report=[CLRLENS, "report", "a.clens"])
    # The least that gives names: the sampler alone, and the list of methods written at exit.
    close[EVENTPIPE] = Profiler([], {
        "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "a.nettrace",
        "DOTNET_EventPipeConfig": "Microsoft-DotNETCore-SampleProfiler:0:5"}, "a.nettrace")
    return close, {
        BARE: close[BARE],
        "dotnet-trace": Profiler([*dotnet_tool("dotnet-trace", "10.0.750501"), "collect", "-o",
                                  "b.nettrace", "--"], output="b.nettrace", follows_children=False),
        # perf names JIT code only with a map, and only with W^X off, which speeds up start-up.
        "perf": Profiler(
            ["perf", "record", "-F", 1000, "-g", "--no-buildid-cache", "-o", "perf.data", "--"],
            {"DOTNET_PerfMapEnabled": 3, "DOTNET_EnableWriteXorExecute": 0}, "perf.data",
            ["perf", "report", "-i", "perf.data", "--stdio", "--no-children", "-g", "none"]),
    }


def remove_perf_maps(folder: Path) -> None:
    threads = run("perf", "report", "-i", "perf.data", "--tasks", cwd=folder).stdout
    for pid in set(re.findall(r"^\s*(\d+)", threads, re.MULTILINE)):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def profile_once(profiler: Profiler, workload: Workload) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inner = measured(folder / "figures") if profiler.follows_children else []
        whole = timed(*profiler.prefix, *inner, *workload.command, env=profiler.env, cwd=folder)
        figures = {"wall": whole["wall"]}
        if profiler.output:
            figures["size"] = (folder / profiler.output).stat().st_size
        if inner:
            program = read_figures(folder / "figures")
            figures["peak"] = program["peak"]
        if profiler.report:
            figures["own cpu"] = (whole["cpu"] - program["cpu"]) / program["cpu"]
            reporting = timed(*profiler.report, cwd=folder)["wall"]
            figures["to report"] = whole["end"] - program["end"] + reporting
        if profiler.output == "perf.data":
            remove_perf_maps(folder)
    return figures


def compare(cases: dict[str, Profiler], workload: Workload, rounds: int) -> Results:
    results = interleave({name: partial(profile_once, profiler, workload)
                          for name, profiler in cases.items()}, rounds, warm_up=False)
    bare = results[BARE]
    for figures in results.values():
        figures["slowdown"] = figures["wall"].over(bare["wall"])
        figures["added wall"] = figures["wall"].minus(bare["wall"])
        if "peak" in figures:
            figures["added peak"] = figures["peak"].minus(bare["peak"])
    return results


def show(workload: Workload, results: Results) -> None:
    columns = {"wall": ("Whole command", " ms", 1e3, 0), "slowdown": ("Against none", "×", 1, 2),
               "added peak": ("Memory added to the program", " MB", 1 / MB, 1),
               "own cpu": ("Profiler's CPU against the program's", "%", 100, 1),
               "size": ("Recording", " kB", 1e-3, 0),
               "to report": ("From exit to a named report", " ms", 1e3, 0)}
    print_table(workload.name, ["Profiler", *(column[0] for column in columns.values())], [
        [name, *(figures[key].show(*column[1:]) if key in figures else ""
                 for key, column in columns.items())] for name, figures in results.items()])


def check(workload: Workload, results: Results, targets: Targets) -> None:
    peer = results[EVENTPIPE]
    for clock in CLOCKS:
        own, case = results[ours(clock)], f"{workload.name}, {clock}"
        # A peer that noise shows as free leaves nothing to be a share of: that is a miss.
        share = own["added wall"].median / max(peer["added wall"].median, 1e-6)
        targets.at_most(f"{case}: added wall time against EventPipe's", share, workload.limit)
        targets.at_most(f"{case}: added memory", own["added peak"].median / MB, 16, " MB")
        targets.at_most(f"{case}: size against the nettrace",
                        own["size"].over(peer["size"]).median, 0.2)


def check_accuracy(compiler: Workload, targets: Targets) -> None:
    for clock in CLOCKS:
        folded = record(compiler.command, clock=clock).folded
        case = f"{compiler.name}, {clock}"
        targets.at_least(f"{case}: samples with no unknown frame",
                         100 - 100 * unnamed(folded).total / folded.total, 99.9, "%")
        targets.at_least(f"{case}: samples that reach their root",
                         100 - 100 * rootless(folded).total / folded.total, 99.5, "%")
        errors = share_errors(record(LATEST.command(subject("SelfTimed"), 2000), clock=clock))
        targets.at_most(f"Self-timed program, {clock}: worst error in a part's share",
                        max(abs(error) for error in errors.values()), 2, " points")


def main() -> int:
    parser = argument_parser(__doc__, rounds=5)
    parser.add_argument("--files", type=int, default=15, help="sources for the compiler")
    parser.add_argument("--only", metavar="WORD", default="", help="workloads with this in a name")
    arguments = parser.parse_args()
    compiler = Workload("C# compiler", compiler_workload(Path("."), arguments.files), 0.5)
    workloads = [Workload("Hello world", LATEST.command(compile_csharp("Hello.cs")), 0.2, 6),
                 Workload("2 busy and 200 idle threads", LATEST.command(subject("Threads"), 400),
                          0.2), compiler]
    close, slow = profilers()
    targets = Targets()
    for workload in workloads:
        if arguments.only in workload.name:
            profile_once(close[ours("timer")], workload)  # fills the page cache
            results = compare(close, workload, arguments.rounds * workload.repeats)
            others = compare(slow, workload, max(1, arguments.rounds // 3))
            show(workload, results | {name: others[name] for name in slow if name != BARE})
            check(workload, results, targets)
    if arguments.only in compiler.name:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            check_accuracy(compiler, targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
