"""What bench_commands.py times: each kind of input, and the commands and peers that take it.

A function makes the input of one size in a folder of its own. Its jobs run in order, so each may
read what an earlier one wrote.
"""

import contextlib
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bench_cover
from framework import Figures, timed
from harness import (CLOCKS, CLRLENS, LATEST, Assembly, cached, compile_csharp, compiler_workload,
                     crossgen, run, started, tool)
from harness.described import MS, described, row
from harness.image_maps import recompile_command
from harness.paths import CACHE
from harness.peers import collect_nettrace, dotnet_trace
from harness.process import Word
from harness.real_programs import markdig
from harness.subjects import ask, puppet
from harness.symbol_server import pdb_key, serving
from profilers import Profiler, profilers, remove_perf_maps

Case = Callable[[], Figures]
OURS = "clrlens"
Jobs = dict[str, dict[str, Case]]  # by command, then by tool: ours, and after it any peers

METHODS_A_CLASS = 20
SAMPLES_A_MODULE = 1000
# A million folded stacks are gigabytes of text, and the disk is not what is measured.
DISCARD = ["-o", "/dev/null"]


def job(folder: Path, *words: Word, peers: dict[str, Case] | None = None) -> dict[str, Case]:
    return {OURS: partial(timed, CLRLENS, *words, cwd=folder), **(peers or {})}


def under(profiler: Profiler, command: list[Word], folder: Path) -> Figures:
    if (folder / "perf.data").exists() and profiler.output == "perf.data":
        remove_perf_maps(folder)
    return timed(*profiler.prefix, *command, env=profiler.env, cwd=folder)


def recording(documents: int, folder: Path, cleanup: contextlib.ExitStack) -> Jobs:
    command = markdig(documents)
    _, others = profilers()
    peers: dict[str, Case] = {name: partial(under, profiler, command, folder)
                              for name, profiler in others.items()}
    cleanup.callback(remove_perf_maps, folder)
    events = ["--wall", "--alloc", "--locks", "--exceptions"]
    return {
        **{f"record --clock {clock}": job(folder, "record", "--clock", clock, "-o", clock, "--",
                                          *command, peers=peers if clock == "perf" else None)
           for clock in CLOCKS},
        "record, all events": job(folder, "record", *events, "-o", "events", "--", *command),
        "report": job(folder, "report", "perf", peers={
            "perf report": partial(timed, *others["perf"].report or [], cwd=folder)})}


def nettrace(files: int, folder: Path, _: contextlib.ExitStack) -> Jobs:
    trace = folder / "input.nettrace"
    collect_nettrace(trace, compiler_workload(folder, files))

    def theirs(*words: Word) -> Case:
        return partial(timed, *dotnet_trace(), *words, cwd=folder)

    # dotnet-trace shows the time of every thread, running or not.
    return {
        "report": job(folder, "report", trace, "--event", "wall",
                      peers={"dotnet-trace report": theirs("report", trace, "topN")}),
        "export --format speedscope": job(
            folder, "export", trace, "--event", "wall", "-o", "a.speedscope.json",
            peers={"dotnet-trace convert": theirs("convert", trace, "--format", "speedscope")})}


def generated_recording(samples: int, seed: int, folder: Path) -> Path:
    """Functions, threads, modules, compilations and pauses all grow with the samples."""
    rows, modules = [], samples // SAMPLES_A_MODULE
    for n in range(modules):
        rows += [row("module", name=f"Part{n}.dll", image="used", reason="used"),
                 row("gc", time=n * SAMPLES_A_MODULE * MS, duration=MS, generation=n % 3)]
        rows += [row("jit", function=f"Part{n}.Step{m}(int)", time=n * MS, duration=MS)
                 for m in range(METHODS_A_CLASS)]
    rows.append(row("random", samples=samples, functions=modules * METHODS_A_CLASS,
                    threads=1 + modules // 10, seed=seed))
    return described(*rows, path=folder / f"{seed}.clens").path


def generated(samples: int, folder: Path, _: contextlib.ExitStack) -> Jobs:
    before, after = (generated_recording(samples, seed, folder) for seed in (1, 2))
    ours = partial(job, folder)
    return {
        **{f"report --view {view}": ours("report", before, "--view", view)
           for view in ("functions", "modules", "tree", "callers", "lines", "threads", "runtime")},
        **{f"report --format {form}": ours("report", before, "--format", form)
           for form in ("json", "csv")},
        **{f"export --format {form}": ours("export", before, "--format", form, *DISCARD)
           for form in ("html", "folded", "pprof", "speedscope", "firefox")},
        **{f"diff --format {form}": ours("diff", before, after, "--format", form, *DISCARD)
           for form in ("text", "json", "csv", "html")},
        "images --methods": ours("images", before, "--methods"),
        "symbols status": ours("symbols", "status", before)}


def generated_program(classes: int, *flags: str) -> Assembly:
    """A program that calls every method once. Given an argument, it then waits for a line."""
    methods = "".join(f"""    static int Step{n}(int value)
    {{
        if (value % {n + 2} == 0)
            return value / 2 + {n};
        return value * 3 + 1;
    }}
""" for n in range(METHODS_A_CLASS))
    steps = "".join(f"        value = Step{n}(value);\n" for n in range(METHODS_A_CLASS))
    wait = "if (args.Length > 0) { System.Console.WriteLine(); System.Console.ReadLine(); }\n"
    source = "int value = 7;\n" + "".join(
        f"value = Part{n}.Run(value);\n" for n in range(classes)) + wait + "".join(
        f"static class Part{n}\n{{\n{methods}    public static int Run(int value)\n    {{\n"
        f"{steps}        return value;\n    }}\n}}\n" for n in range(classes))
    folder = cached("Parts-source", [source], lambda place: (place / "Parts.cs").write_text(source))
    return compile_csharp(folder / "Parts.cs", flags=flags)


def attaching(compiled: Assembly, folder: Path) -> dict[str, Case]:
    """Each run has a new process, since the first attach is the dearest."""
    def attach(*command: Word) -> Figures:
        with started(*LATEST.command(compiled, "wait")) as waiting:
            assert waiting.stdout and waiting.stdout.readline()
            figures = timed(*command, waiting.pid, cwd=folder)
        return figures

    return {OURS: partial(attach, CLRLENS, "record", "-o", "attached", "--duration", "1s", "--pid"),
            "dotnet-trace": partial(attach, *dotnet_trace(), "collect", "-o", "attached.nettrace",
                                    "--duration", "00:00:01", "-p")}


def fetching(classes: int, folder: Path, cleanup: contextlib.ExitStack) -> dict[str, Case]:
    """The PDB of a program that was built elsewhere."""
    compiled = generated_program(classes, f"-pathmap:{CACHE}=/_").copy_to(folder / "deployed")
    server, key = cleanup.enter_context(serving()), pdb_key(compiled.pdb)
    server.files[key] = compiled.pdb.read_bytes()
    compiled.pdb.unlink()
    recording = folder / "deployed.clens"
    run(CLRLENS, "record", "-o", recording, "--", *LATEST.command(compiled))
    store = folder / "fetched"
    how: dict[str, Any] = {"env": {"no_proxy": "127.0.0.1", "_NT_SYMBOL_PATH": ""}, "cwd": folder}

    def fetch() -> Figures:
        shutil.rmtree(store, ignore_errors=True)
        figures = timed(CLRLENS, "symbols", "fetch", recording, "--module", "Parts",
                        "--symbol-path", f"srv*{store}*{server.url}", **how)
        assert (store / key).exists()
        return figures

    return {OURS: fetch, "curl": partial(timed, "curl", "-fsO", f"{server.url}/{key}", **how)}


def program(methods: int, folder: Path, cleanup: contextlib.ExitStack) -> Jobs:
    compiled = generated_program(methods // METHODS_A_CLASS)
    image = crossgen(compiled)
    command = LATEST.command(image)
    address = hex(int(run(tool("image_dump"), "code", image).stdout.split("\t", 2)[1]))
    ours = partial(job, folder)

    def create(form: str) -> Figures:
        shutil.rmtree(folder / "store", ignore_errors=True)
        return timed(CLRLENS, "symbols", "create", image, "--format", form, "-o", folder / "store")

    return {
        "symbols create --format pdb": {OURS: partial(create, "pdb")},
        "symbols create --format r2rmap": {
            OURS: partial(create, "r2rmap"),
            "crossgen2": partial(timed, *recompile_command(compiled.path, LATEST, folder))},
        "symbols lookup": ours("symbols", "lookup", image, address),
        "symbols fetch, from loopback": fetching(methods // METHODS_A_CLASS, folder, cleanup),
        "record --pid, for 1 s": attaching(compiled, folder),
        "trace": ours("trace", "--include", "[Parts]*", "-o", "traced", "--", *command),
        "report, of that trace": ours("report", "traced"),
        # Only samples have lines, and compiling spreads them over the whole program.
        "record --no-native-images": ours("record", "--no-native-images", "-o", "sampled", "--",
                                          *command),
        "report --view lines": ours("report", "sampled", "--view", "lines"),
        "export --lines": ours("export", "sampled", "--lines", "--format", "folded", *DISCARD),
        "export --format html": ours("export", "sampled", "--format", "html", *DISCARD),
        "cover": ours("cover", "--", *command),
        "cover --counts": ours("cover", "--counts", "-o", "covered.json", "--", *command),
        **{f"cover --merge-with --format {form}":
           ours("cover", "--merge-with", "covered.json", "--format", form, *DISCARD)
           for form in ("cobertura", "lcov", "opencover", "html")}}


def test_project(turns: int, folder: Path, _: contextlib.ExitStack) -> Jobs:
    workload = bench_cover.Workload("XunitTests", "HotLoop", "Till", turns=turns)
    cases = bench_cover.cases(workload, folder)
    return {"cover -- dotnet test": {OURS: cases["clrlens"], "no coverage": cases["none"],
                                     **{name: cases[name]
                                        for name in ("coverlet", "dotnet-coverage")}}}


def beside_processes(count: int, *command: Word) -> Figures:
    with contextlib.ExitStack() as running:
        for _ in range(count):
            ask(running.enter_context(started(*puppet("obey"))), "collect")
        figures = timed(*command)
    return figures


def machine(processes: int, _folder: Path, _: contextlib.ExitStack) -> Jobs:
    def beside(*command: Word) -> Case:
        return partial(beside_processes, processes, *command)

    return {"ps": {OURS: beside(CLRLENS, "ps"), "dotnet-trace ps": beside(*dotnet_trace(), "ps")}}


def nothing(_size: int, folder: Path, _: contextlib.ExitStack) -> Jobs:
    return {command: job(folder, *command.split())
            for command in ("doctor", "help", "manual", "completions bash")}
