"""What a recording costs a saturated ASP.NET Core service, and what --wall costs idle threads.

The service, the load (wrk, on loopback) and the profiler share this machine's processors.
"""

import contextlib
import re
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from framework import Figures, Series, Targets, argument_parser, interleave, print_table
from harness import CLRLENS, LATEST, run, started, wait_until
from harness.peers import dotnet_trace
from harness.process import TIMEOUT, Word
from harness.service import attached, cpu_seconds, measured_program, stage, store

BARE = "no profiler"
EVERY_EVENT = ["--wall", "--alloc", "--locks", "--exceptions"]
SAMPLER = "Microsoft-DotNETCore-SampleProfiler:0:4"
# Sampled allocation, contention, exceptions, the collector and the thread pool.
RUNTIME_EVENTS = "Microsoft-Windows-DotNETRuntime:0x8000001C001:4"
IDLE_THREADS = 2000
# The thread pool's own experiments would swamp the differences.
STEADY_POOL = {"DOTNET_HillClimbing_Disable": 1}
Profiler = Callable[[], contextlib.AbstractContextManager[object]]


@contextlib.contextmanager
def tracing(pid: int, output: Path, providers: str) -> Iterator[None]:
    output.unlink(missing_ok=True)
    with started(*dotnet_trace(), "collect", "-p", pid, "-o", output, "--providers",
                 providers) as tracer:
        wait_until(lambda: output.exists() and output.stat().st_size, "dotnet-trace to start")
        yield
        tracer.send_signal(signal.SIGINT)
        tracer.communicate(timeout=TIMEOUT)


def serve(url: str, seconds: int, profiler: Profiler) -> Figures:
    with profiler():
        time.sleep(0.2)
        printed = run("wrk", "-t1", "-c32", f"-d{seconds}s", url).stdout
    if "Non-2xx" in printed or "Socket errors" in printed:
        raise SystemExit(f"requests failed:\n{printed}")
    return {"rate": float(re.findall(r"Requests/sec:\s*([\d.]+)", printed)[0])}


def show_losses(title: str, results: dict[str, dict[str, Series]]) -> dict[str, Series]:
    losses = {name: Series([100 - 100 * kept
                            for kept in result["rate"].over(results[BARE]["rate"]).values])
              for name, result in results.items()}
    print_table(title, ["Profiler", "Requests a second", "Lost"],
                [[name, result["rate"].show(digits=0), losses[name].show("%", digits=1)]
                 for name, result in results.items()])
    return losses


def measure_launched(folder: Path, rounds: int, seconds: int, targets: Targets) -> None:
    """One service for each case, of which all but one are idle at any time."""
    prefixes: dict[str, list[Word]] = {BARE: []}
    for clock in ("auto", "perf"):
        prefixes[f"--clock {clock}"] = [CLRLENS, "record", "--clock", clock, "-o", folder / clock,
                                        "--"]
    with contextlib.ExitStack() as services:
        urls = {name: services.enter_context(store(LATEST, *prefix, env=STEADY_POOL))[1]
                for name, prefix in prefixes.items()}
        for url in urls.values():
            serve(url, 10, contextlib.nullcontext)  # until its code is optimized
        results = interleave({name: partial(serve, url, seconds, contextlib.nullcontext)
                              for name, url in urls.items()}, rounds, warm_up=False)
    losses = show_losses("A service that record started", results)
    targets.at_most("Throughput lost, started by record", losses["--clock auto"].median, 3, "%")


def measure_throughput(folder: Path, rounds: int, seconds: int, targets: Targets) -> None:
    with store(LATEST, env=STEADY_POOL) as (pid, url):
        ours = partial(attached, pid, "-o", folder / "a.clens")
        theirs = partial(tracing, pid, folder / "a.nettrace")
        profilers: dict[str, Profiler] = {
            BARE: contextlib.nullcontext,
            "clrlens, CPU": ours,
            "dotnet-trace, CPU": partial(theirs, SAMPLER),
            "clrlens, all events": partial(ours, *EVERY_EVENT),
            "dotnet-trace, all events": partial(theirs, f"{SAMPLER},{RUNTIME_EVENTS}")}
        serve(url, 6, profilers["clrlens, all events"])  # until its code is optimized
        results = interleave({name: partial(serve, url, seconds, profiler)
                              for name, profiler in profilers.items()}, rounds, warm_up=False)
    losses = show_losses("Attached to a service", results)
    for events, limit in [("CPU", 3), ("all events", 6)]:
        lost = losses[f"clrlens, {events}"].median
        targets.at_most(f"Throughput lost, {events}", lost, limit, "%")
        targets.at_most(f"Throughput lost, {events}, against half of dotnet-trace's", lost,
                        round(losses[f"dotnet-trace, {events}"].median / 2, 1), "%")


def measure_idle_threads(folder: Path, targets: Targets) -> None:
    with stage(LATEST.command(measured_program())) as program:
        program.play(f"Idle {IDLE_THREADS}")
        with attached(program.pid, "-o", folder / "a.clens", "--wall") as recorder:
            time.sleep(1)
            pids = [program.pid, recorder.pid]
            before, start = [cpu_seconds(pid) for pid in pids], time.monotonic()
            time.sleep(5)
            shares = [100 * (cpu_seconds(pid) - used) / (time.monotonic() - start)
                      for pid, used in zip(pids, before)]
    print_table(f"--wall with {IDLE_THREADS:,} idle threads", ["Process", "Of one core"],
                [[name, f"{share:.2f}%"] for name, share in zip(["program", "recorder"], shares)])
    targets.at_most(f"--wall with {IDLE_THREADS:,} idle threads", sum(shares), 5, "% of a core")


def main() -> int:
    # A background job ignores Ctrl-C, and dotnet-trace would inherit that and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    parser = argument_parser(__doc__, rounds=7)
    parser.add_argument("--seconds", type=int, default=1, help="of load in each run")
    options = parser.parse_args()
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        measure_throughput(Path(folder), options.rounds, options.seconds, targets)
        measure_launched(Path(folder), options.rounds, options.seconds, targets)
        measure_idle_threads(Path(folder), targets)
    return targets.finish()


if __name__ == "__main__":
    raise SystemExit(main())
