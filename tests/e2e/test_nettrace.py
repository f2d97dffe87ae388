"""Reading what dotnet-trace records, checked against Microsoft's TraceEvent."""

import functools
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import LATEST, RUNTIMES, Recording, clrlens, compile_csharp, record, run, tool
from harness.peers import collect_nettrace, dotnet_trace
from harness.subjects import namesakes, twins

# The default events, lock contention too, and verbose so that allocations are sampled.
EVENTS = ["--profile", "dotnet-sampled-thread-time",
          "--providers", "Microsoft-Windows-DotNETRuntime:0x100003C01D:5"]
TOTAL = "Shop.Cart<T>.Total(List<Item>, ref int, string[])"


def busy():
    return compile_csharp("nettrace/Busy.cs", "Work.cs")


@pytest.fixture(scope="module")
def trace_on(tmp_path_factory):
    @functools.cache
    def collect(runtime):
        path = tmp_path_factory.mktemp("trace") / "busy.nettrace"
        collect_nettrace(path, runtime.command(busy(), "--password=hunter2"), *EVENTS)
        return Recording(path)
    return collect


def tally(dump):
    """Counts and exact weights by event, thread and stack; and the other lines."""
    counts, weights, others = Counter(), Counter(), Counter()
    for line in dump.lower().replace(".dll!", "!").splitlines():
        if line.count(" ") == 1:
            others[line] += 1
            continue
        event, thread, count, weight, stack = line.split(" ")
        counts[event, thread, stack] += int(count)
        weights[event, thread, stack] += int(weight) if event in ("alloc", "exceptions") else 0
    return counts, weights, others


def read_with_trace_event(path):
    folder = Path(dotnet_trace()[-1]).parent
    libraries = [folder / f"Microsoft.Diagnostics.{name}.dll"
                 for name in ("Tracing.TraceEvent", "FastSerialization")]
    reader = compile_csharp("nettrace/ReadTrace.cs", references=libraries)
    *lines, time, dropped, start = run(*LATEST.command(reader, path)).stdout.splitlines()
    return tally("\n".join([*lines, dropped, start])), int(time.split()[1])


def test_every_sample_agrees_with_trace_event(runtime, trace_on):
    trace = trace_on(runtime)
    (counts, weights, others), _ = read_with_trace_event(trace.path)
    ours = tally(run(tool("dump_nettrace"), trace.path).stdout)
    assert {event for event, _, _ in counts} >= {"wall", "alloc", "locks", "exceptions"}
    assert (ours[0] - counts, counts - ours[0]) == ({}, {})
    assert ours[1:] == (weights, others)


def test_times_agree_with_trace_event():
    # Other events would take part in TraceEvent's times.
    trace = Recording(Path("t.nettrace").resolve())
    collect_nettrace(trace.path, LATEST.command(busy()), "--profile", "dotnet-sampled-thread-time")
    (counts, _, _), time = read_with_trace_event(trace.path)
    # TraceEvent gives each thread's last sample no weight, and we give it a millisecond.
    threads = len({thread for _, thread, _ in counts})
    assert trace.report("--event", "wall")["total"] - threads * 1e6 == pytest.approx(time, rel=1e-4)
    assert trace.export_folded("--event", "cpu").total == sum(
        n for (event, _, _), n in counts.items() if event == "cpu")


def test_wall_time_is_shown_where_the_runtime_marks_nothing_as_running(trace_on):
    result = clrlens("report", trace_on(RUNTIMES[9]).path)
    assert "showing wall time" in result.stderr and "of wall time" in result.stdout
    result = clrlens("report", trace_on(RUNTIMES[8]).path)
    assert result.stderr == "" and "of CPU time" in result.stdout


def test_names_lines_and_events(runtime, trace_on):
    trace = trace_on(runtime)
    assert trace.folded.through("Shop.Busy.Main()", TOTAL, "Work.Spin(double)").total > 0
    assert trace.folded.through("[truncated]", "Shop.Busy.Descend(int)").total > 0
    source = busy().sources[0].read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if "throw new" in text)
    throws = trace.export_folded("--event", "exceptions", "--lines")
    assert throws.leaf("System.InvalidOperationException").through(
        f"Shop.Busy.Throw() Busy.cs:{line}").total == 25
    assert trace.export_folded("--event", "alloc").leaf("byte[]").total > 15e6
    assert trace.export_folded("--event", "locks").through("Shop.Busy.Contend.lambda*").total > 0
    activity = trace.report("--view", "runtime")
    assert (2, "induced") in [(p["generation"], p["reason"]) for p in activity["gc_pauses"]]
    assert TOTAL in [method["name"] for method in activity["compilations"]]
    assert activity["program"] == "Busy.dll" and "hunter2" not in json.dumps(activity)


def test_names_come_from_the_events_when_the_assembly_is_another_build():
    program = busy().copy_to(Path("app").resolve())
    collect_nettrace(Path("t.nettrace").resolve(), LATEST.command(program))
    shutil.copy(compile_csharp("Hello.cs").path, program.path)
    trace = Recording(Path("t.nettrace"))
    assert trace.folded.through("Shop.Busy.Main()", TOTAL, "Work.Spin(double)").total > 0
    assert trace.folded.through("Shop.Busy.Checkout(...)").total > 0
    assert trace.export_folded("--lines").through("Shop.Busy.Main() IL_*").total > 0


def test_a_trace_compares_with_a_recording(trace_on):
    recording = record(LATEST.command(busy()))
    diff = json.loads(clrlens("diff", trace_on(LATEST).path, recording.path,
                              "--format", "json").stdout)
    rows = {row["name"]: row for row in diff["functions"]}
    assert rows[TOTAL]["total_before"] > 0 and rows[TOTAL]["total_after"] > 0


def test_types_read_as_in_a_recording():
    command = LATEST.command(namesakes())
    trace = Recording(Path("t.nettrace").resolve())
    collect_nettrace(trace.path, command, *EVENTS)
    for recording in (trace, record(command, "--alloc", "--exceptions")):
        assert recording.export_folded("--event", "alloc").frames >= {
            "Left.Item", "Right.Item", "List<Alone?>", "byte[]", "int[][,]",
            "Dictionary<int, string>.Entry[]",
            "AsyncTaskMethodBuilder<VoidTaskResult>.AsyncStateMachineBox<Namesakes.Await>"}
        assert recording.export_folded("--event", "exceptions").frames >= {
            "Refused<Left.Key>", "Refused<Right.Key>", "Refused<Alone>"}
    assert trace.export_folded("--event", "alloc").frames >= {"Node", "Node#2"}


def test_thrown_types_of_one_name_stay_apart(runtime):
    trace = Recording(Path("t.nettrace").resolve())
    collect_nettrace(trace.path, runtime.command(twins()), *EVENTS,
                     env={"DOTNET_TieredCompilation": 0})
    thrown = trace.report("--event", "exceptions")["functions"]
    assert {row["name"]: row["self"] for row in thrown if row["self"]} == {
        "North::Shop.Refusal": 1, "South::Shop.Refusal": 2, "Order.Late": 30, "Late": 10,
        "Cart.Failure": 10, "Order.Failure": 20, "Failure": 115}  # some assemblies are emitted


def test_cut_damaged_and_newer_files(trace_on):
    whole = trace_on(LATEST).path.read_bytes()
    Path("cut.nettrace").write_bytes(whole[:-40])
    cut = clrlens("report", "cut.nettrace")
    assert "was cut short" in cut.stderr and "Work.Spin(double)" in cut.stdout

    last = whole.rindex(b"EventBlock")
    Path("bad.nettrace").write_bytes(whole[:last] + b"X" + whole[last + 1:])
    bad = clrlens("report", "bad.nettrace")
    assert "is damaged" in bad.stderr and "Work.Spin(double)" in bad.stdout

    Path("head.nettrace").write_bytes(whole[:60])
    assert "header is cut off" in clrlens("report", "head.nettrace", status=1).stderr
    Path("new.nettrace").write_bytes(b"Nettrace\0\0\0\0\6\0\0\0\0\0\0\0")
    assert "format version 6" in clrlens("report", "new.nettrace", status=1).stderr
