"""Other people's tools that write what clrlens reads, or read what it writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .cache import cached
from .dotnet import dotnet_tool
from .process import Result, Word, run


def dotnet_trace() -> list[Word]:
    return dotnet_tool("dotnet-trace", "10.0.750501")


def msdia() -> Path:
    """Microsoft's reader of Windows PDBs, for x64, which dotnet-trace brings."""
    return Path(str(dotnet_trace()[-1])).parent / "amd64/msdia140.dll"


def collect_nettrace(path: Path, command: Sequence[Word], *options: Word, **how: Any) -> Result:
    return run(*dotnet_trace(), "collect", "-o", path, "--show-child-io", *options, "--", *command,
               **how)


def npm_package(name: str, version: str) -> Path:
    """The folder of an installed package."""
    return cached(f"npm-{name.split('/')[-1]}", [name, version], lambda folder: run(
        "npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
        f"{name}@{version}")) / "node_modules" / name
