"""What `trace` adds to a call, and to a run of the C# compiler with every method traced."""

import tempfile
from functools import partial
from pathlib import Path

from framework import MB, Figures, Targets, argument_parser, interleave, print_table, timed
from harness import CLRLENS, LATEST, compile_csharp, compiler_workload, run
from harness.process import Word

SHAPES = {"leaf": "One callee", "fan": "Eight callees in turn", "recursion": "Recursion"}


def call_time(*command: Word) -> Figures:
    return {"call": float(run(*command).stdout)}


def main() -> int:
    rounds = argument_parser(__doc__, rounds=5).parse_args().rounds
    program = compile_csharp("cover/Calls.cs")
    rows, targets = [], Targets()
    with tempfile.TemporaryDirectory() as folder:
        trace: list[Word] = [CLRLENS, "trace", "--quiet", "-o", Path(folder) / "out.clens"]
        for shape, title in SHAPES.items():
            command = LATEST.command(program, shape)
            result = interleave({
                "plain": partial(call_time, *command),
                "traced": partial(call_time, *trace, "--include", "Traced.", "--", *command),
            }, rounds, warm_up=False)
            added = result["traced"]["call"].minus(result["plain"]["call"])
            rows.append([title, result["plain"]["call"].show(" ns", digits=1),
                         added.show(" ns", digits=1)])
            targets.at_most(f"{title}: added to a call", added.median, 30, " ns")
        print_table("A traced call", ["Calls", "Without", "Added"], rows)

        compiler = compiler_workload(Path(folder), files=3)
        result = interleave({
            "None": partial(timed, *compiler),
            "All": partial(timed, *trace, "--include", "[Microsoft.CodeAnalysis*]*", "--",
                           *compiler),
        }, max(1, rounds // 2), warm_up=False)
    print_table("The C# compiler", ["Methods traced", "Time", "Peak memory"],
                [[name, figures["wall"].show(" s"), figures["peak"].show(" MB", 1 / MB, 0)]
                 for name, figures in result.items()])
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
