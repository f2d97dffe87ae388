"""Recording a command, and reading the result back through the command line."""

import functools
import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .folded import Folded
from .process import Word, clrlens

CLOCKS = ("perf", "timer")


@dataclass(frozen=True)
class Recording:
    path: Path
    stdout: str = ""  # the program's
    stderr: str = ""  # the program's, and the closing summary

    def export_folded(self, *options: Word) -> Folded:
        return Folded.parse(
            clrlens("export", self.path, "--format", "folded", "-o", "-", *options).stdout)

    @functools.cached_property
    def folded(self) -> Folded:
        return self.export_folded()

    def report(self, *options: Word) -> Any:
        return json.loads(clrlens("report", self.path, "--format", "json", *options).stdout)


def record(command: Sequence[Word], *options: Word, clock: str = "auto", **how: Any) -> Recording:
    """Runs `clrlens record OPTIONS -- COMMAND` into a new file in the current folder."""
    descriptor, path = tempfile.mkstemp(".clens", "run-", os.getcwd())
    os.close(descriptor)
    result = clrlens("record", "-o", path, "--clock", clock, *options, "--", *command, **how)
    return Recording(Path(path), result.stdout, result.stderr)
