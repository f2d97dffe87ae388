"""What end-to-end tests and benchmarks share. docs/development.md describes it."""

from .build import Assembly, compile_csharp, crossgen, single_file
from .cache import cached
from .dotnet import LATEST, RUNTIMES, Runtime, dotnet_tool, nuget_package, sdk
from .folded import Folded
from .paths import BUILD, CLRLENS, PROGRAMS, ROOT, tool
from .process import Result, clrlens, run, started, wait_until
from .recording import CLOCKS, Recording, record
from .workloads import compiler_workload

__all__ = [
    "Assembly", "BUILD", "CLOCKS", "CLRLENS", "Folded", "LATEST", "PROGRAMS", "ROOT", "RUNTIMES",
    "Recording", "Result", "Runtime", "cached", "clrlens", "compile_csharp", "compiler_workload",
    "crossgen", "dotnet_tool", "nuget_package", "record", "run", "sdk", "single_file", "started",
    "tool", "wait_until",
]
