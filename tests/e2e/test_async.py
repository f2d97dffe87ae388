"""Async code shows under its source methods, with the task machinery folded away."""

import base64
import re
import urllib.request
import zlib
from collections import Counter
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, Recording, clrlens, compile_csharp, record, run, started
from harness.described import described, row, sample
from instrumented import Traced

SCENES = ["tasks", "values", "iterator", "channel", "recursion", "jobs", "loop"]
TASKS, POOL = "[task machinery]", "[thread pool]"
MACHINERY = re.compile(r"CompilerServices\.\w*Async\w*Builder|Threading\.(ExecutionContext\.Run"
                       r"|ThreadPoolWorkQueue\.|Tasks\.(Task\.RunCont|AwaitTaskContinuation))")
# Every way to Spin, in the names of the source. A continuation starts a path of its own.
PATHS = {("Outer",), ("Outer", "Inner"), ("Inner",), ("Main", "Outer", "Inner"),
         ("Values",), ("Value",), ("Pooled",), ("Consume",), ("Consume", "Produce"), ("Produce",),
         ("Main", "Consume", "Produce"), ("Read",), ("Write",),
         ("Main", "Recurse", "Recurse", "Recurse"), ("Job",)}
# These few milliseconds may get no sample.
FIRST_STEPS = {("Main", "Outer", "Inner"), ("Main", "Consume", "Produce")}
# An await whose task is already complete goes on at once. Which do is up to the scheduler.
ON_ANY_CALLER = {"Outer", "Inner", "Values", "Value", "Consume", "Read", "Write"}
CALLS = {"Main": {"Outer", "Values", "Consume", "Read", "Recurse"}, "Outer": {"Inner"},
         "Values": {"Value"}, "Value": {"Pooled"}, "Consume": {"Produce"}, "Read": {"Write"},
         "Recurse": {"Recurse"}}


def awaits(*scenes, runtime=LATEST, **options):
    return runtime.command(compile_csharp("async/Awaits.cs", **options), *scenes)


def paths_to_spin(folded):
    """Leaves out the rare sample whose stack was not unwound well."""
    paths = Counter()
    for stack, weight in folded.through("Awaits.Spin(*").stacks.items():
        names = [re.match(r"Awaits\.(\w+)", frame)[1] for frame in stack
                 if frame.startswith("Awaits.")]
        if stack[0] != "[truncated]" and "Loop" not in names:
            paths[tuple(names[:names.index("Spin")])] += weight
    return {path for path, weight in paths.items() if weight > paths.total() / 200}


def assert_reads_as_the_source(paths, expected):
    assert paths >= expected - FIRST_STEPS
    for path in paths - expected:
        assert path[-1] in ON_ANY_CALLER, path
        assert all(callee in CALLS.get(caller, ()) for caller, callee in zip(path, path[1:])), path


def assert_folded_without_loss(recording, *options):
    """Returns the stacks as they are shown."""
    folded = recording.export_folded(*options)
    raw = recording.export_folded("--raw-frames", *options)
    assert any(map(MACHINERY.search, raw.frames))
    assert list(filter(MACHINERY.search, folded.frames)) == []

    def by_module(*more):
        report = recording.report("--view", "modules", "--top", "0", *options, *more)
        return {module["name"]: module["self"] for module in report["modules"] if module["self"]}

    assert by_module() == by_module("--raw-frames")
    return folded


@pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
def test_continuations_group_under_their_source_methods(runtime, optimize):
    recording = record(awaits(*SCENES, runtime=runtime, optimize=optimize))
    folded = assert_folded_without_loss(recording)
    assert_reads_as_the_source(paths_to_spin(folded), PATHS)
    spinning = folded.through("Awaits.Spin(*")
    assert spinning.share(TASKS) + spinning.share(POOL) < 0.005
    assert spinning.through("Awaits.Loop()", "System.Threading.Tasks.Parallel.For(*").total > 0
    raw = recording.export_folded("--raw-frames")
    assert any(path[:2] == ("Inner", "Outer") for path in paths_to_spin(raw))
    assert not MACHINERY.search(recording.stderr)


def test_the_cost_of_millions_of_tiny_tasks_stays_visible_and_takes_no_room(runtime):
    recording = record(awaits("swarm", runtime=runtime))
    folded = assert_folded_without_loss(recording)
    assert folded.share(TASKS) + folded.share(POOL) > 0.4
    assert folded.through("Awaits.Tiny(*", TASKS).total > 0
    assert folded.through("Awaits.Swarm(*", "Awaits.Tiny(*").total > 0
    assert folded.share("Awaits.Tiny(*", "Awaits.Swarm(*") < 0.01
    assert folded.share("Awaits.Tiny(*", "Awaits.Tiny(*") < 0.01
    # Far less than a byte for each of the two million tasks.
    assert recording.path.stat().st_size < 500_000


def test_a_web_service(runtime):
    shop = compile_csharp("record/WebShop.cs", aspnet=True)
    command = runtime.command(shop)
    with started(CLRLENS, "record", "-q", "-o", "web.clens", "--", *command) as process:
        url = process.stdout.readline().strip()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(60):
            assert opener.open(f"{url}/orders/3000").read().startswith(b'[{"id":0')
        process.communicate(timeout=240)
    recording = Recording(Path("web.clens"))
    folded = assert_folded_without_loss(recording)

    def writing_json_under_the_handler(stacks):
        return stacks.through("WebShop.ListOrders(*").through("System.Text.Json.*").total

    assert writing_json_under_the_handler(recording.export_folded("--raw-frames")) > 0
    assert writing_json_under_the_handler(folded) == 0
    assert folded.through("WebShop.ListOrders(*").total > 0
    assert folded.through("System.Text.Json.*").total > 0


def test_a_trace_counts_calls_of_the_source_method_and_gives_it_the_time_of_its_steps(runtime):
    traced = Traced(awaits("tasks", "values", "iterator", "recursion", runtime=runtime),
                    "--include", "Awaits")
    assert not [name for name in traced.calls if "step]" in name]
    assert [traced.calls[f"Awaits.{name}"] for name in
            ("Outer()", "Inner()", "Value<T>(T)", "Produce()", "Recurse(int)")] == [1, 25, 25, 1, 3]
    paths = paths_to_spin(Recording(Path("out.clens")).folded)
    assert_reads_as_the_source(paths, PATHS - {("Read",), ("Write",), ("Job",)})

    def own(*options):
        rows = traced.report("functions", *options)["functions"]
        return {row["name"]: row["self"] for row in rows}

    raw = own("--raw-frames")
    assert own()["Awaits.Inner()"] == raw["Awaits.Inner()"] + raw["Awaits.Inner() [async step]"]
    assert sum(own().values()) == sum(raw.values())


@pytest.mark.parametrize("has_assembly", [True, False], ids=["assembly", "alone"])
def test_a_nettrace_file(runtime, has_assembly):
    program = compile_csharp("async/Awaits.cs").copy_to(Path("app").resolve())
    run(*runtime.command(program, "tasks", "recursion", "block"),
        env={"DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "run.nettrace"})
    if not has_assembly:
        program.path.unlink()
    folded = assert_folded_without_loss(Recording(Path("run.nettrace")), "--event", "wall")
    assert_reads_as_the_source(paths_to_spin(folded), {("Outer",), ("Inner",), ("Outer", "Inner"),
                                                       ("Main", "Recurse", "Recurse", "Recurse")})
    blocked = folded.through("Awaits.Block()", "System.Threading.Tasks.Task.Wait(*")
    assert blocked.total > blocked.through(TASKS).total * 2


COMPILER, THREADING = "System.Runtime.CompilerServices.", "System.Threading."
CORE = {"thread": THREADING + "Thread.StartCallback()",
        "dispatch": THREADING + "ThreadPoolWorkQueue.Dispatch()",
        "context": THREADING + "ExecutionContext.RunInternal(ExecutionContext)",
        "complete": THREADING + "Tasks.Task.RunContinuations(object)",
        "execute": THREADING + "Tasks.Task.ExecuteWithThreadLocal(ref Task, Thread)",
        "wait": THREADING + "Tasks.Task.InternalWait(int, CancellationToken)",
        "result": COMPILER + "TaskAwaiter<(int, int)>.GetResult()",
        "start": COMPILER + "AsyncMethodBuilderCore.Start<T>(ref T)",
        "box": COMPILER + "AsyncTaskMethodBuilder<List<int>>.AsyncStateMachineBox<T>.MoveNext()",
        "queue": "System.Collections.Concurrent.ConcurrentQueue<T>.TryDequeue(out T)",
        "copy": "System.IO.Stream.CopyToAsync(Stream)"}


def with_stacks(*stacks):
    return described(row("module", name="System.Private.CoreLib.dll"),
                     *(row("function", name=name, as_=short) for short, name in CORE.items()),
                     row("function", name="EventSource.IsEnabled()", kind="inlined", as_="check"),
                     row("module", name="App.dll"), row("function", name="clone", kind="native"),
                     row("function", name="Job()", kind="inlined", as_="inlined"),
                     *(sample(*stack.split()) for stack in stacks))


@pytest.mark.parametrize("raw, shown", [
    ("clone thread dispatch", "clone thread pool"),
    ("clone thread dispatch queue", "clone thread pool queue"),
    ("clone thread dispatch box context copy", "clone thread copy"),
    ("clone thread dispatch box context A() complete", "clone thread A() tasks"),
    ("clone thread dispatch box context A() complete box context", "clone thread tasks"),
    ("clone thread dispatch execute context inlined", "clone thread Job()"),
    ("clone Main() complete box context A()", "clone A()"),
    ("clone Main() complete execute context Then()", "clone Then()"),
    ("clone Main() complete Post()", "clone Main() Post()"),
    ("clone Main() result wait execute context A()", "clone Main() wait A()"),
    ("[truncated] context A() complete box B()", "[truncated] B()"),
    ("Main() A<int>(int) start A<T>(T)", "Main() A<T>(T)"),
    ("Main() A() start check A()", "Main() A()"),
    ("Main() A() start check", "Main() A() tasks check"),
    ("Main() A() start", "Main() A() tasks"),
    # The JIT may inline a stub and leave no trace of it.
    ("Main() A() start A() start A()", "Main() A() A()"),
    ("Main() A() start A(int)", "Main() A() A(int)"),
    ("System.Threading.ThreadPoolOfMine.Run()", "System.Threading.ThreadPoolOfMine.Run()")])
def test_rules(raw, shown):
    names = CORE | {"pool": POOL, "tasks": TASKS, "check": "EventSource.IsEnabled() [inlined]"}
    expected = tuple(names.get(word, word) for word in shown.split())
    assert with_stacks(raw).folded.stacks == {expected: 1}


def test_every_output_is_folded_unless_asked():
    before = with_stacks("thread dispatch", "thread", "thread").path.rename("before.clens")
    path = with_stacks("thread dispatch box A()", "thread dispatch").path
    commands = [["export", path, "--format", form, "-o", "-"]
                for form in ("folded", "speedscope", "firefox")]
    commands += [["report", path, "--view", view] for view in ("functions", "tree", "lines")]
    commands += [["diff", before, path]]
    for command in commands:
        shown, raw = clrlens(*command).stdout, clrlens(*command, "--raw-frames").stdout
        assert POOL in shown and "Dispatch" not in shown, command
        assert POOL not in raw and "Dispatch" in raw, command


def test_the_page_is_folded():
    path = with_stacks("thread dispatch box A()", "thread dispatch").path

    def data(*options):
        page = clrlens("export", path, "--format", "html", "-o", "-", *options).stdout
        packed = base64.b64decode(re.search(r'<script id="payload"[^>]*>([^<]*)', page)[1])
        return zlib.decompress(packed).decode(errors="replace")

    folded, raw = data(), data("--raw-frames")
    assert POOL in folded and POOL not in raw


def test_asking_for_machinery_by_name_shows_it():
    recording = with_stacks("thread dispatch box A()", "thread dispatch box Boxer()")
    assert CORE["dispatch"] in recording.export_folded("--function", "WorkQueue.Dispatch").frames
    assert recording.export_folded("--function", "Box").stacks == {(CORE["thread"], "Boxer()"): 1}
