"""The programs in tests/programs/record, and the measures taken of their profiles."""

import subprocess
from pathlib import Path
from typing import Any

from .build import Assembly, compile_csharp
from .cache import cached
from .dotnet import LATEST, Runtime
from .folded import Folded
from .paths import PROGRAMS
from .process import Word, clrlens, run, wait_until
from .recording import Recording

BUSY = "Puppet.Busy(double)"


def subject(name: str, **options: Any) -> Assembly:
    return compile_csharp(f"record/{name}.cs", "Work.cs", **options)


def namesakes() -> Assembly:
    return compile_csharp("record/Namesakes.cs", "record/NamesakesToo.cs", "Work.cs")


def twins() -> Assembly:
    libraries = [compile_csharp("record/Twin.cs", name=name, library=True)
                 for name in ("North", "South")]
    return compile_csharp("record/Twins.cs", "Work.cs", references=libraries,
                          flags=[f"-r:{each.path.stem}={each.path}" for each in libraries])


def plugin(version: int) -> Assembly:
    return compile_csharp("record/Plugin.cs", library=True,
                          flags=["-platform:anycpu", *(["-define:SECOND"] if version > 1 else [])])


def native_library(file: str = "native.cpp", *flags: str) -> Path:
    source = PROGRAMS / "record" / file
    name = f"lib{source.stem}.so"
    compiler = "g++" if source.suffix == ".cpp" else "gcc"
    return cached(name, [source, flags], lambda folder: run(
        compiler, "-O2", "-fomit-frame-pointer", "-shared", "-fPIC", *flags, "-o", folder / name,
        source)) / name


def other_profiler(library: Path) -> dict[str, Word]:
    """The settings that load a build of other_profiler.c into the runtime's main slot."""
    return {"CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH": library,
            "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}"}


def puppet(*orders: str, runtime: Runtime = LATEST) -> list[Word]:
    return runtime.command(subject("Puppet"), *orders)


def ask(process: "subprocess.Popen[str]", order: str) -> str:
    """Has a running `Puppet obey` carry out one order, and returns what it printed."""
    assert process.stdin and process.stdout
    print(order, file=process.stdin, flush=True)
    answer = ""
    while (line := process.stdout.readline()) != "done\n":
        assert line, f"the program ended during {order}"
        answer += line
    return answer.strip()


def wait_until_saved(path: Path) -> None:
    """Waits for a recording that is still being written to hold samples of the order `busy`."""
    wait_until(lambda: BUSY in clrlens("export", path, "--format", "folded", "-o", "-",
                                       status=None).stdout, f"samples to reach {path}")


def share_errors(self_timed: Recording) -> dict[str, float]:
    """For each part of SelfTimed, its share of the samples less that of the CPU time, in points."""
    times = {name: float(time) for name, time in map(str.split, self_timed.stdout.splitlines())}
    samples = {name: self_timed.folded.through(name).total for name in times}
    return {name: 100 * (samples[name] / sum(samples.values()) - time / sum(times.values()))
            for name, time in times.items()}


def unnamed(folded: Folded) -> Folded:
    return folded.through("[unknown]")


def rootless(folded: Folded) -> Folded:
    return folded.where(lambda stack: stack[0] == "[truncated]")
