"""Recordings made from a description, for tests of views that need exact numbers."""

import subprocess
from pathlib import Path

from .paths import tool
from .recording import Recording

MS = 1_000_000  # nanoseconds: what one sample weighs by default


def _escape(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return ";".join(map(_escape, value))
    text = str(int(value) if isinstance(value, bool) else value)
    return "".join(f"\\x{ord(c):02x}" if c < " " or c in ";\\" else c for c in text)


def row(word: str, **fields: object) -> str:
    """One line for tests/tools/make_recording.c, which lists the words and their fields."""
    return "\t".join([word, *(f"{key.rstrip('_')}={_escape(value)}"
                              for key, value in fields.items())])


def sample(*stack: str, **fields: object) -> str:
    return row("sample", stack=stack, **fields)


def described(*rows: str, path: str | Path = "described.clens") -> Recording:
    subprocess.run([tool("make_recording"), path], input="\n".join(rows).encode(), check=True)
    return Recording(Path(path).resolve())
