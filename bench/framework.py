"""Interleaved measurements and Markdown tables. Importing this makes `harness` importable."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import run, tool  # noqa: E402
from harness.process import Word  # noqa: E402

Figures = dict[str, float]
MB = 1e6


def measured(result: Path, *command: Word) -> list[Word]:
    """The command, made to leave its figures in a file. A profiler can then start it."""
    return [tool("measure"), result, *command]


def read_figures(result: Path) -> Figures:
    return dict(zip(["wall", "cpu", "peak", "end"], map(float, result.read_text().split())))


def timed(*command: Word, **options: Any) -> Figures:
    """Runs a command for its `wall` and `cpu` seconds, and the `peak` bytes of its largest process.

    The options are those of harness.run.
    """
    with tempfile.NamedTemporaryFile("r") as result:
        # Linux may schedule a new session apart, without the priority of the benchmark.
        run(*measured(Path(result.name), *command), start_new_session=False, process_group=0,
            **options)
        return read_figures(Path(result.name))


@dataclass(frozen=True)
class Series:
    """One figure, from each round."""

    values: Sequence[float]

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def over(self, other: "Series") -> "Series":
        """Ratios within each round, which the machine's drift between rounds does not move."""
        return Series([mine / theirs for mine, theirs in zip(self.values, other.values)])

    def minus(self, other: "Series") -> "Series":
        return Series([mine - theirs for mine, theirs in zip(self.values, other.values)])

    def show(self, unit: str = "", scale: float = 1, digits: int = 2) -> str:
        """The median, then the quartiles."""
        text = f"{self.median * scale:.{digits}f}{unit}"
        if len(self.values) < 2:
            return text
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return f"{text} ({low * scale:.{digits}f} to {high * scale:.{digits}f})"


def interleave(cases: Mapping[str, Callable[[], Figures]], rounds: int,
               warm_up: bool = True) -> dict[str, dict[str, Series]]:
    """Runs each case once a round, in rotating order, and gives result[case][figure]."""
    names = list(cases)
    seen: dict[str, list[Figures]] = {name: [] for name in names}
    for name in names if warm_up else []:
        cases[name]()
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            seen[name].append(cases[name]())
    return {name: {figure: Series([figures[figure] for figures in runs]) for figure in runs[0]}
            for name, runs in seen.items()}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"### {title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |")
    print(flush=True)


class Targets:
    """Figures beside their targets."""

    def __init__(self) -> None:
        self._rows: list[list[str]] = []

    def at_most(self, what: str, value: float, limit: float, unit: str = "×") -> None:
        self._add(what, f"{value:.3g}{unit}", f"at most {limit:g}{unit}", value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str = "×") -> None:
        self._add(what, f"{value:.4g}{unit}", f"at least {limit:g}{unit}", value >= limit)

    def _add(self, what: str, value: str, target: str, met: bool) -> None:
        self._rows.append([what, value, target, "met" if met else "MISSED"])

    def finish(self) -> int:
        """Prints the table, and returns the script's exit status."""
        print_table("Targets", ["Figure", "Measured", "Target", "Verdict"], self._rows)
        return int(any(row[-1] != "met" for row in self._rows))


def argument_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    """The options that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds, help="runs of each case")
    return parser
