"""Where the checkout, its build and the shared cache are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
BUILD = ROOT / os.environ.get("CLRLENS_BUILD", "build")
CLRLENS = BUILD / "bin/clrlens"

_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("CLRLENS_DEV_CACHE") or _USER_CACHE / "clrlens-dev")


def tool(name: str) -> Path:
    """The program built from tests/tools/NAME.c."""
    return BUILD / "tests/tools" / name
