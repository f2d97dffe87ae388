"""`clrlens record` on programs that nothing was tuned to, beside EventPipe and perf."""

import os
import sys
from collections.abc import Callable
from functools import partial

from framework import Targets, argument_parser
from harness import CLOCKS
from harness.process import Word
from harness.real_programs import OFFLINE, fsharp_compiler, markdig, msbuild, powershell
from profilers import (BARE, Results, Workload, check, check_stacks, compare, ours, profile_once,
                       profilers, show)

PROGRAMS: dict[str, Callable[[], list[Word]]] = {
    "F# compiler": fsharp_compiler, "MSBuild": msbuild, "PowerShell": powershell,
    "Markdig, short": markdig, "Markdig, long": partial(markdig, 3000)}


def check_recorder(workload: Workload, results: Results, targets: Targets) -> None:
    for clock in CLOCKS:
        own, case = results[ours(clock)], f"{workload.name}, {clock}"
        targets.at_most(f"{case}: the recorder's CPU", 100 * own["own cpu"].median, 1, "%")
        targets.at_most(f"{case}: from exit to a report, against perf",
                        own["to report"].over(results["perf"]["to report"]).median, 0.2)


def main() -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--only", metavar="WORD", default="", help="programs with this in a name")
    arguments = parser.parse_args()
    os.environ.update({name: str(value) for name, value in OFFLINE.items()})
    close, slow = profilers()
    targets = Targets()
    for name, command in PROGRAMS.items():
        if arguments.only in name:
            workload = Workload(name, command(), 0.5)
            profile_once(close[BARE], workload)  # fills the page cache
            results = compare(close | {"perf": slow["perf"]}, workload, arguments.rounds)
            show(workload, results)
            for judge in (check, check_recorder, check_stacks):
                judge(workload, results, targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
