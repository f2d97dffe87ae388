"""How fast `report` and `export` are: beside dotnet-trace, and on a million samples."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from framework import MB, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, LATEST, compile_csharp, compiler_workload
from harness.described import described, row
from harness.peers import collect_nettrace, dotnet_trace
from harness.process import Word


def beside_dotnet_trace(folder: Path, rounds: int, targets: Targets) -> None:
    workloads = {"Hello world": LATEST.command(compile_csharp("Hello.cs")),
                 "C# compiler": compiler_workload(folder)}
    rows = []
    for name, command in workloads.items():
        trace = folder / "input.nettrace"
        collect_nettrace(trace, command)
        output = folder / "out.speedscope.json"
        # dotnet-trace shows the time of every thread, running or not.
        jobs: dict[str, tuple[Sequence[Word], Sequence[Word]]] = {
            "report": (["report", trace, "--event", "wall"], ["report", trace, "topN"]),
            "speedscope": (["export", trace, "--event", "wall", "-o", output],
                           ["convert", trace, "--format", "speedscope", "-o", output])}
        for job, (ours, theirs) in jobs.items():
            result = interleave({"ours": functools.partial(timed, CLRLENS, *ours),
                                 "theirs": functools.partial(timed, *dotnet_trace(), *theirs)},
                                rounds, warm_up=False)
            ratio = result["theirs"]["wall"].over(result["ours"]["wall"])
            rows.append([f"{name}, {trace.stat().st_size / MB:.1f} MB", job,
                         *(f"{figures['wall'].median * 1e3:.0f} ms, "
                           f"{figures['peak'].median / MB:.0f} MB" for figures in result.values()),
                         ratio.show("×", digits=0)])
            targets.at_least(f"{name}: {job} against dotnet-trace", ratio.median, 10)
    print_table("Reading a .nettrace file",
                ["Trace", "Job", "clrlens", "dotnet-trace", "Times as fast"], rows)


def million_samples(folder: Path, rounds: int, targets: Targets) -> None:
    path = described(row("random", samples=1_000_000), path=folder / "million.clens").path
    jobs: dict[str, list[Word]] = {
        **{f"report --view {view}": ["report", path, "--view", view]
           for view in ("functions", "modules", "tree", "callers", "threads")},
        "diff": ["diff", path, path],
        **{f"export --format {form}": ["export", path, "--format", form, "-o", "/dev/null"]
           for form in ("folded", "pprof", "speedscope", "firefox")}}
    result = interleave({name: functools.partial(timed, CLRLENS, *job)
                         for name, job in jobs.items()}, rounds, warm_up=False)
    print_table(f"A million samples of 20,000 functions, in {path.stat().st_size / MB:.1f} MB",
                ["Command", "Time", "Peak memory"],
                [[f"`{name}`", figures["wall"].show(" s"), f"{figures['peak'].median / MB:.0f} MB"]
                 for name, figures in result.items()])
    reports = [figures for name, figures in result.items() if name.startswith("report")]
    targets.at_most("A million samples: the slowest report",
                    max(figures["wall"].median for figures in reports), 0.5, " s")
    targets.at_most("A million samples: the largest report",
                    max(figures["peak"].median for figures in reports) / MB, 200, " MB")


def main() -> int:
    rounds = argument_parser(__doc__, rounds=3).parse_args().rounds
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        beside_dotnet_trace(Path(folder), rounds, targets)
        million_samples(Path(folder), rounds, targets)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
