"""Every command: on a tiny input, a usual one and ten times that, beside its peers.
Neither time nor memory may grow faster than the input."""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import command_jobs
from command_jobs import OURS, Jobs
from framework import MB, Series, Targets, argument_parser, interleave, print_table

# A table that doubles, or outgrows a cache, costs somewhat more than its share.
ALLOWED_GROWTH = 15


@dataclass(frozen=True)
class Input:
    title: str
    unit: str
    sizes: tuple[int, ...]
    jobs: Callable[[int, Path, contextlib.ExitStack], Jobs]


GENERATED = Input("A generated recording", "samples", (1000, 100_000, 1_000_000),
                  command_jobs.generated)
NETTRACE = Input("A .nettrace file of the C# compiler", "source files", (1, 5, 50),
                 command_jobs.nettrace)
INPUTS = [
    Input("A run of Markdig", "documents", (1, 20, 200), command_jobs.recording),
    GENERATED,
    NETTRACE,
    Input("A generated, precompiled program", "methods", (20, 2000, 20_000), command_jobs.program),
    Input("A test with a hot loop", "turns", (1000, 1_000_000, 10_000_000),
          command_jobs.test_project),
    Input("The machine", ".NET processes", (0, 2, 20), command_jobs.machine),
    Input("No input", "", (0,), command_jobs.nothing)]


@dataclass(frozen=True)
class Row:
    """One tool on one job. The lists are by size."""

    source: Input
    command: str
    tool: str
    times: list[Series]
    peaks: list[Series]
    over_ours: list[float]

    @property
    def growth(self) -> dict[str, float]:
        if self.tool != OURS or len(self.times) < 2:
            return {}
        return {what: series[-1].over(series[-2]).median
                for what, series in [("Time", self.times), ("Memory", self.peaks)]}

    def cells(self) -> list[str]:
        return [f"`{self.command}`" if self.tool == OURS else f"↳ {self.tool}",
                *(f"{time.show('', 1e3, 0).replace(' to ', '–')}, {peak.median / MB:.0f} MB"
                  for time, peak in zip(self.times, self.peaks)),
                " / ".join(f"{ratio:.1f}" for ratio in self.growth.values()),
                " / ".join(f"{ratio:.{1 if ratio < 10 else 0}f}" for ratio in self.over_ours)]


def measure(source: Input, rounds: int, figure: str) -> Iterator[Row]:
    with contextlib.ExitStack() as cleanup:
        by_size = [source.jobs(size, Path(cleanup.enter_context(tempfile.TemporaryDirectory())),
                               cleanup) for size in source.sizes]
        for command, tools in by_size[0].items():
            # A tool's runs lie next to those that it is compared with.
            result = interleave({f"{tool} {size}": jobs[command][tool]
                                 for size, jobs in enumerate(by_size) for tool in tools},
                                rounds, warm_up=False)
            series = {(tool, name): [result[f"{tool} {size}"][name] for size in range(len(by_size))]
                      for tool in tools for name in (figure, "peak")}
            for tool in tools:
                times = series[tool, figure]
                ratios = [time.over(ours).median for time, ours in zip(times, series[OURS, figure])]
                yield Row(source, command, tool, times, series[tool, "peak"],
                          [] if tool == OURS else ratios)


def show(source: Input, rows: list[Row]) -> None:
    header = ["Command", *(f"{size:,}" if source.unit else "Time" for size in source.sizes),
              "Growth", "Against ours"]
    table = [row.cells() for row in rows]
    used = [i for i in range(len(header)) if any(cells[i] for cells in table)]
    print_table(f"{source.title}, by {source.unit}" if source.unit else source.title,
                [header[i] for i in used], [[cells[i] for i in used] for cells in table])


def check(rows: list[Row]) -> int:
    targets = Targets()
    for what in ("Time", "Memory"):
        if grown := {row.command: row.growth[what] for row in rows if row.growth}:
            worst = max(grown, key=grown.__getitem__)
            targets.at_most(f"{what} for ten times the input, at worst: `{worst}`", grown[worst],
                            ALLOWED_GROWTH)
    if reports := [row for row in rows if row.source is GENERATED and "report" in row.command]:
        targets.at_most("A million samples: the slowest report",
                        max(row.times[-1].median for row in reports), 0.5, " s")
        targets.at_most("A million samples: the largest report",
                        max(row.peaks[-1].median for row in reports) / MB, 200, " MB")
    for row in rows:
        if row.source is NETTRACE and row.over_ours:
            targets.at_least(f"{row.tool} against ours, at worst", min(row.over_ours), 10)
    return targets.finish()


def main() -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--figure", choices=["wall", "cpu"], default="wall",
                        help="the time to show; CPU time holds up better on a busy machine")
    parser.add_argument("--only", metavar="WORD", default="", help="inputs with this in a title")
    arguments = parser.parse_args()
    print("A cell is the median time in ms, its quartiles, and the peak memory of the largest\n"
          "process. Growth is of time / memory, from the second size to the third. Against ours\n"
          "is a peer's time over that of the command above it, at each size.\n")
    rows: list[Row] = []
    for source in INPUTS:
        if arguments.only in source.title:
            measured = list(measure(source, arguments.rounds, arguments.figure))
            show(source, measured)
            rows += measured
    return check(rows)


if __name__ == "__main__":
    sys.exit(main())
