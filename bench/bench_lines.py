"""How precise inlined frames are, and what lines add to opening a recording."""

import contextlib
import statistics
import tempfile
from functools import partial

from framework import argument_parser, interleave, print_table, timed
from harness import CLRLENS, RUNTIMES, compile_csharp, record
from harness.inlining import inlining_shares
from harness.real_programs import fsharp_compiler

SHAPES = {"Loop": "A loop", "Nested": "A loop, two levels down",
          "Statements": "Three short statements", "Expression": "One expression"}


def precision() -> None:
    program = compile_csharp("Inlining.cs", "Work.cs")
    shares = {runtime: inlining_shares(record(runtime.command(program, 1500), "--rate", 4000,
                                              env={"DOTNET_TieredCompilation": 0}))
              for runtime in RUNTIMES.values()}
    rows = [[words, f"{statistics.mean(found[callee][0] for found in shares.values()):.0%}",
             *(f"{found[callee][1]:.0%}" for found in shares.values())]
            for callee, words in SHAPES.items()]
    print_table("An inlined callee's share of its caller",
                ["Callee", "Self-timed", *(f".NET {runtime.major}" for runtime in shares)], rows)


def opening(rounds: int) -> None:
    recording = record(fsharp_compiler()).path
    commands = {"report": ["report", recording],
                "export --lines": ["export", recording, "--format", "folded", "--lines", "-o", "f"],
                "report --view lines": ["report", recording, "--view", "lines"],
                "report --view lines --function TcExpr":
                    ["report", recording, "--view", "lines", "--function", "TcExpr"],
                "symbols status": ["symbols", "status", recording]}
    result = interleave({name: partial(timed, CLRLENS, *words)
                         for name, words in commands.items()}, rounds)
    print_table("Opening a recording of the F# compiler", ["Command", "Time"],
                [[f"`{name}`", figures["wall"].show(" ms", 1e3, 0)]
                 for name, figures in result.items()])


if __name__ == "__main__":
    arguments = argument_parser(__doc__, rounds=9).parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        precision()
        opening(arguments.rounds)
