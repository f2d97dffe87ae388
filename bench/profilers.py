"""Running one workload under each profiler at 1,000 Hz, and the targets of `clrlens record`."""

import math
import re
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framework import (MB, Figures, Series, Targets, interleave, measured, print_table,
                       read_figures, timed)
from harness import CLOCKS, CLRLENS, Recording, run
from harness.peers import dotnet_trace
from harness.process import Environment, Word
from harness.subjects import rootless, unnamed

BARE = "no profiler"
EVENTPIPE = "EventPipe sampler"
Results = dict[str, dict[str, Series]]


@dataclass(frozen=True)
class Profiler:
    prefix: list[Word]
    env: Environment = None
    output: str | None = None  # a pattern, since each process may write a file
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
        "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "{pid}.nettrace",
        "DOTNET_EventPipeConfig": "Microsoft-DotNETCore-SampleProfiler:0:5"}, "*.nettrace")
    return close, {
        BARE: close[BARE],
        "dotnet-trace": Profiler([*dotnet_trace(), "collect", "-o", "b.nettrace", "--"],
                                 output="b.nettrace", follows_children=False),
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
            figures["size"] = sum(file.stat().st_size for file in folder.glob(profiler.output))
        if inner:
            program = read_figures(folder / "figures")
            figures["peak"] = program["peak"]
        if profiler.report:
            figures["own cpu"] = (whole["cpu"] - program["cpu"]) / program["cpu"]
            reporting = timed(*profiler.report, cwd=folder)["wall"]
            figures["to report"] = whole["end"] - program["end"] + reporting
        if profiler.output == "a.clens":
            folded = Recording(folder / profiler.output).folded
            figures["named"] = 100 - 100 * unnamed(folded).total / folded.total
            figures["rooted"] = 100 - 100 * rootless(folded).total / folded.total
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
        added = peer["added wall"].median
        share = own["added wall"].median / added if added > 0 else math.inf
        targets.at_most(f"{case}: added wall time against EventPipe's", share, workload.limit)
        targets.at_most(f"{case}: added memory", own["added peak"].median / MB, 16, " MB")
        targets.at_most(f"{case}: size against the nettrace",
                        own["size"].over(peer["size"]).median, 0.2)


def check_stacks(workload: Workload, results: Results, targets: Targets) -> None:
    for clock in CLOCKS:
        own, case = results[ours(clock)], f"{workload.name}, {clock}"
        targets.at_least(f"{case}: samples with no unknown frame", own["named"].median, 99.9, "%")
        targets.at_least(f"{case}: samples that reach their root", own["rooted"].median, 99.5, "%")
