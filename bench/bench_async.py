"""What async code costs: a program of tiny tasks under `record`, and folding a million samples."""

import functools
import tempfile
from pathlib import Path

from framework import MB, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, LATEST, compile_csharp
from harness.described import described, row

MACHINERY = [
    "System.Threading.ThreadPoolWorkQueue.Dispatch()",
    "System.Threading.ExecutionContext.RunInternal(ExecutionContext, ContextCallback, object)",
    "System.Threading.Tasks.Task.RunContinuations(object)",
    "System.Threading.Tasks.Task<TResult>.TrySetResult(TResult)",
    "System.Runtime.CompilerServices.AsyncTaskMethodBuilder.Start<T>(ref T)",
    "System.Runtime.CompilerServices.AsyncMethodBuilderCore.Start<T>(ref T)",
    "System.Runtime.CompilerServices.AsyncTaskMethodBuilder<T>.AsyncStateMachineBox<U>.MoveNext()"]


def tiny_tasks(folder: Path, rounds: int, targets: Targets) -> None:
    command = LATEST.command(compile_csharp("async/Awaits.cs"), *["swarm"] * 4)
    output = folder / "swarm.clens"
    result = interleave({
        "alone": functools.partial(timed, *command),
        "recorded": functools.partial(timed, CLRLENS, "record", "-q", "-o", output, "--", *command)
    }, rounds)
    ratio = result["recorded"]["wall"].over(result["alone"]["wall"])
    print_table("Eight million tiny tasks", ["Alone", "Recorded, against alone", "Recording"],
                [[result["alone"]["wall"].show(" s"), ratio.show("×"),
                  f"{output.stat().st_size / 1e3:.0f} kB"]])
    targets.at_most("Tiny tasks under record", ratio.median, 1.1)


def million_samples(folder: Path, rounds: int, targets: Targets) -> None:
    path = described(row("module", name="System.Private.CoreLib.dll"),
                     *(row("function", name=name) for name in MACHINERY),
                     row("module", name="App.dll"), row("random", samples=1_000_000, mixed=True),
                     path=folder / "million.clens").path
    rows = []
    for view in ("functions", "tree"):
        report = functools.partial(timed, CLRLENS, "report", path, "--view", view)
        result = interleave({"folded": report, "raw": functools.partial(report, "--raw-frames")},
                            rounds)
        folded = result["folded"]
        ratio = folded["wall"].over(result["raw"]["wall"])
        rows.append([f"`{view}`", folded["wall"].show(" s"), ratio.show("×"),
                     f"{folded['peak'].median / MB:.0f} MB"])
        targets.at_most(f"A million samples, folded: {view}", folded["wall"].median, 0.5, " s")
    print_table("A million samples, half of whose frames are task machinery",
                ["View", "Folded", "Against `--raw-frames`", "Peak memory"], rows)


def main() -> int:
    rounds = argument_parser(__doc__, rounds=7).parse_args().rounds
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        tiny_tasks(Path(folder), rounds, targets)
        million_samples(Path(folder), rounds, targets)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
