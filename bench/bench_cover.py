"""The time that `cover` adds to `dotnet test`, beside coverlet and dotnet-coverage."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framework import Figures, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, compiler_workload, dotnet_tool, sdk
from harness.process import Word
from harness.projects import copy_of_tests, under_coverlet

# By default dotnet-coverage takes only what was built on this machine.
MODULE_SETTINGS = """<Configuration><CodeCoverage>
<ModulePaths><Include><ModulePath>.*/{}.*dll$</ModulePath></Include></ModulePaths>
</CodeCoverage></Configuration>"""


@dataclass(frozen=True)
class Workload:
    project: str
    test: str
    modules: str  # the start of their names
    configuration: str = "Debug"
    turns: int = 0
    is_long: bool = False


WORKLOADS = {
    "Small test project": Workload("XunitTests", "Small", "Till"),
    "Hot loop, Debug": Workload("XunitTests", "HotLoop", "Till", turns=100_000_000),
    "Hot loop, Release": Workload("XunitTests", "HotLoop", "Till", "Release", 300_000_000),
    "Parallel.For, Debug": Workload("XunitTests", "ParallelFor", "Till", turns=100_000_000),
    "Parallel.For, Release": Workload("XunitTests", "ParallelFor", "Till", "Release", 300_000_000),
    "C# compiler": Workload("Compiler", "Compile", "Microsoft.CodeAnalysis", is_long=True),
}


def checked(folder: Path, report: str | None, modules: str, command: list[Word],
            environment: dict[str, Word], limit: float = 3600) -> Figures:
    """Times a command, and fails if it was to write a report and that has no covered line."""
    figures = timed(*command, env=environment, cwd=folder, timeout=limit)
    if report:
        path = next(folder.glob(report))
        text = path.read_text()
        path.unlink()
        if ('hits="1"' if path.suffix == ".xml" else ",1\n") not in text or modules not in text:
            raise SystemExit(f"{command[:4]} covered nothing of {modules}")
    return figures


def cases(workload: Workload, folder: Path) -> dict[str, Callable[..., Figures]]:
    tests = copy_of_tests(workload.project, folder / "tests", workload.configuration)
    environment: dict[str, Word] = {
        "DOTNET_COVERAGE_TELEMETRY_OPTOUT": 1,
        "TURNS": workload.turns, "OUTPUT": folder / "Generated.dll",
        "INPUTS": str(compiler_workload(folder, files=3)[-1]).removeprefix("@")}
    only: list[Word] = ["--filter", workload.test]
    plain: list[Word] = [sdk().dotnet, "test", tests, *only]
    include = f"[{workload.modules}*]*"
    ours: list[Word] = [CLRLENS, "cover", "-o", "out.xml", "--include", include,
                        "--include-generated"]
    settings = folder / "settings.config"
    settings.write_text(MODULE_SETTINGS.format(workload.modules))
    microsoft: list[Word] = [*dotnet_tool("dotnet-coverage", "18.12.0"), "collect", "-s", settings,
                             "-f", "cobertura", "-o", "out.xml", "--", *plain]
    commands: dict[str, tuple[str | None, list[Word]]] = {
        "none": (None, plain),
        "clrlens": ("out.xml", [*ours, "--", *plain]),
        "clrlens --counts": ("out.xml", [*ours, "--counts", "--", *plain]),
        "coverlet": ("results/*/coverage.info",
                     under_coverlet(tests, folder / "results", *only, include=include)),
        "dotnet-coverage": ("out.xml", microsoft),
    }
    return {name: partial(checked, folder, report, workload.modules, command, environment)
            for name, (report, command) in commands.items()}


def measure(workload: Workload, rounds: int, is_patient: bool) -> tuple[list[str], float]:
    """A row of the table, and the time that we add over the time that the better peer adds."""
    with tempfile.TemporaryDirectory() as folder:
        tools = cases(workload, Path(folder))
        coverlet = tools.pop("coverlet")
        result = interleave(tools, max(1, rounds // 3) if workload.is_long else rounds, False)
        plain = result.pop("none")["wall"]
        added = {name: figures["wall"].minus(plain) for name, figures in result.items()}
        # coverlet can take minutes, so it runs once, and is stopped when it has lost. It goes last
        # because it then leaves its rewritten files behind.
        best = added["dotnet-coverage"].median
        limit = 3600 if is_patient else plain.median + best + 1.5
        try:
            slow = coverlet(limit)["wall"] - plain.median
            best, shown = min(best, slow), f"{slow:.2f} s"
        except subprocess.TimeoutExpired:
            shown = f"over {limit - plain.median:.1f} s"
    row = [plain.show(" s"), *(series.show(" s") for series in added.values()), shown]
    return row, added["clrlens"].median / best


def main() -> int:
    parser = argument_parser(__doc__, rounds=2)
    parser.add_argument("--only", default="", help="the workloads whose name holds this")
    parser.add_argument("--patient", action="store_true", help="let coverlet finish")
    options = parser.parse_args()
    rows, targets = [], Targets()
    for name, workload in WORKLOADS.items():
        if options.only in name:
            row, ratio = measure(workload, options.rounds, options.patient)
            rows.append([name, *row])
            targets.at_most(f"{name}: time added, over the better peer's", ratio, 0.5)
    print_table("Time that coverage adds to `dotnet test`",
                ["Workload", "Without", "clrlens", "With --counts", "dotnet-coverage", "coverlet"],
                rows)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
