"""The time that `cover` adds to `dotnet test`, beside coverlet and dotnet-coverage."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framework import Figures, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, compiler_workload, dotnet_tool, sdk
from harness.process import Word
from harness.projects import copy_of_tests, under_coverlet

PEERS = ["coverlet", "dotnet-coverage"]
OURS = ["clrlens", "clrlens --counts"]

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
    "Hot loop, Debug": Workload("XunitTests", "HotLoop", "Till", turns=10_000_000),
    "Hot loop, Release": Workload("XunitTests", "HotLoop", "Till", "Release", 30_000_000),
    "Parallel.For, Debug": Workload("XunitTests", "ParallelFor", "Till", turns=5_000_000),
    "Parallel.For, Release": Workload("XunitTests", "ParallelFor", "Till", "Release", 10_000_000),
    "C# compiler": Workload("Compiler", "Compile", "Microsoft.CodeAnalysis", is_long=True),
}


def checked(folder: Path, report: str | None, modules: str, command: list[Word],
            environment: dict[str, Word]) -> Figures:
    """Times a command, and fails if it was to write a report and that has no covered line."""
    figures = timed(*command, env=environment, cwd=folder, timeout=1200)
    if report:
        path = next(folder.glob(report))
        text = path.read_text()
        path.unlink()
        if ('hits="1"' if path.suffix == ".xml" else ",1\n") not in text or modules not in text:
            raise SystemExit(f"{command[:4]} covered nothing of {modules}")
    return figures


def cases(workload: Workload, folder: Path) -> dict[str, Callable[[], Figures]]:
    tests = copy_of_tests(workload.project, folder / "tests", workload.configuration)
    environment: dict[str, Word] = {
        "TURNS": workload.turns, "OUTPUT": folder / "Generated.dll",
        "INPUTS": str(compiler_workload(folder, files=3)[-1]).removeprefix("@")}
    only: list[Word] = ["--filter", workload.test]
    plain: list[Word] = [sdk().dotnet, "test", tests, *only]
    include = f"[{workload.modules}*]*"
    ours: list[Word] = [CLRLENS, "cover", "-o", "out.xml", "--include", include,
                        "--include-generated"]
    settings = folder / "settings.config"
    settings.write_text(MODULE_SETTINGS.format(workload.modules))
    microsoft: list[Word] = [*dotnet_tool("dotnet-coverage", "18.9.0"), "collect", "-s", settings,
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


def main() -> int:
    parser = argument_parser(__doc__, rounds=2)
    parser.add_argument("--only", default="", help="the workloads whose name holds this")
    options = parser.parse_args()
    rows, targets = [], Targets()
    for name, workload in WORKLOADS.items():
        if options.only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            rounds = max(1, options.rounds // 2) if workload.is_long else options.rounds
            result = interleave(cases(workload, Path(folder)), rounds, warm_up=False)
        plain = result["none"]["wall"]
        added = {tool: result[tool]["wall"].minus(plain) for tool in OURS + PEERS}
        rows.append([name, plain.show(" s"), *(added[tool].show(" s") for tool in OURS + PEERS)])
        best = min(added[peer].median for peer in PEERS)
        targets.at_most(f"{name}: time added, over the better peer's",
                        added["clrlens"].median / best, 0.5)
    print_table("Time that coverage adds to `dotnet test`",
                ["Workload", "Without", *OURS, *PEERS], rows)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
