"""What the tests of `record --pid` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import CLRLENS, LATEST, PROGRAMS, Recording, Runtime, run
from .process import Word
from .service import measured_program


def program(runtime: Runtime = LATEST) -> list[Word]:
    return runtime.command(measured_program())


def line_of(remark: str) -> int:
    lines = (PROGRAMS / "service/Measured.cs").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if remark in line)


def refusal(pid: int, *options: Word, program: Sequence[Word] = (CLRLENS,), **how: Any) -> str:
    result = run(*program, "record", "--pid", pid, "--duration", "1s", *options, status=1, **how)
    assert not list(Path().glob("*.clens"))
    return str(result.stderr)


def check_computation(recording: Recording) -> None:
    folded = recording.export_folded("--lines")
    assert folded.through(f"Measured.Hot() Measured.cs:{line_of('hot line')}").total > 25
    assert folded.through(f"Measured.LongLoop() Measured.cs:{line_of('long line')}").total > 25
    # The constructors of the compiler's class for lambdas have no source.
    assert not [frame for frame in folded.frames if frame.startswith(("Measured.", "Work."))
                and ".cs:" not in frame and "<>c." not in frame]
    assert recording.folded.through("Formula(*", "Work.Spin(double)").total > 25
    assert recording.folded.share("[unknown]") < 0.02
    assert recording.folded.share("[truncated]") < 0.02
    threads = recording.report("--view", "threads")["threads"]
    assert [thread["total"] > 30e6 for thread in threads if thread["name"] == "Latecomer"] == [True]
