"""How far each profiler's shares are from those that a program measured with its own CPU clock."""

import contextlib
import functools
import tempfile
from pathlib import Path

from framework import Figures, Targets, argument_parser, interleave, print_table
from harness import CLOCKS, RUNTIMES, Folded, Recording, Runtime, record
from harness.peers import collect_nettrace
from harness.subjects import subject

CPU_MILLISECONDS = 2000
WORST = "worst"


def errors(output: str, folded: Folded) -> Figures:
    """In points: each part's share of the samples in all parts, less its share of their time."""
    parts = [line.split() for line in output.splitlines() if line.startswith("SelfTimed.")]
    times = {name: float(time) for name, time in sorted(parts)}
    seen = {name: folded.through(name).total for name in times}
    points = {name: 100 * (seen[name] / sum(seen.values()) - time / sum(times.values()))
              for name, time in times.items()}
    return points | {WORST: max(abs(error) for error in points.values())}


def with_clrlens(runtime: Runtime, clock: str) -> Figures:
    recording = record(runtime.command(subject("SelfTimed"), CPU_MILLISECONDS), clock=clock)
    return errors(recording.stdout, recording.folded)


def with_dotnet_trace(runtime: Runtime) -> Figures:
    """Its figures for both events, each under the key "EVENT PART"."""
    path = Path("trace.nettrace").resolve()
    output = collect_nettrace(path, runtime.command(subject("SelfTimed"), CPU_MILLISECONDS)).stdout
    return {f"{event} {part}": points for event in ("wall", "cpu") for part, points
            in errors(output, Recording(path).export_folded("--event", event)).items()}


def compare(runtime: Runtime, rounds: int, targets: Targets) -> None:
    cases = {clock: functools.partial(with_clrlens, runtime, clock) for clock in CLOCKS}
    result = interleave({**cases, "peer": functools.partial(with_dotnet_trace, runtime)}, rounds,
                        warm_up=False)
    print_table(
        f"Error in points on .NET {runtime.major}",
        ["Part", *(f"clrlens, {clock}" for clock in CLOCKS), "dotnet-trace, all samples",
         "dotnet-trace, those marked as running"],
        [[part.removeprefix("SelfTimed.").removesuffix("(double)"),
          *(f"{series.median:+.1f}" for series in (
              *(result[clock][part] for clock in CLOCKS),
              result["peer"][f"wall {part}"], result["peer"][f"cpu {part}"]))]
         for part in result[CLOCKS[0]]])
    for clock in CLOCKS:
        targets.at_most(f".NET {runtime.major}, {clock}: the worst error",
                        result[clock][WORST].median, 2, " points")


def main() -> int:
    rounds = argument_parser(__doc__, rounds=3).parse_args().rounds
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for major in (8, 11):
            compare(RUNTIMES[major], rounds, targets)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
