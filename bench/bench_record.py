"""What `clrlens record` costs at 1,000 Hz, beside dotnet-trace, its EventPipe sampler and perf."""

import contextlib
import sys
import tempfile
from pathlib import Path

from framework import Targets, argument_parser
from harness import CLOCKS, LATEST, compile_csharp, compiler_workload, record
from harness.subjects import share_errors, subject
from profilers import (BARE, Workload, check, check_stacks, compare, ours, profile_once, profilers,
                       show)


def check_shares(targets: Targets) -> None:
    for clock in CLOCKS:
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
            if workload is compiler:
                check_stacks(workload, results, targets)
    if arguments.only in compiler.name:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            check_shares(targets)
    return targets.finish()


if __name__ == "__main__":
    sys.exit(main())
