"""Async code shows under its source methods, with the task machinery folded away."""

import base64
import json
import re
import urllib.request
import zlib
from collections import Counter
from pathlib import Path

import pytest

from harness import (CLRLENS, LATEST, PROGRAMS, RUNTIMES, Recording, clrlens, compile_csharp,
                     crossgen, record, run, started)
from harness.described import described, row, sample
from instrumented import Traced

SCENES = ["tasks", "values", "iterator", "channel", "recursion", "jobs", "loop"]
TASKS, POOL = "[task machinery]", "[thread pool]"
MACHINERY = re.compile(r"CompilerServices\.\w*Async\w*Builder|Threading\.(ExecutionContext\.Run"
                       r"|ThreadPoolWorkQueue\.|Tasks\.(Task\.RunCont|AwaitTaskContinuation))"
                       r"|\.AsyncHelpers\.|IL_STUB_AsyncResume|\[async (thunk|resumption)\]")
RUNTIME_ASYNC = {"target": LATEST, "flags": ["-features:runtime-async=on"]}
UNTIERED = {"DOTNET_TieredCompilation": 0}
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


@pytest.fixture(params=[*RUNTIMES.values(), "runtime-async"],
                ids=[*map(str, RUNTIMES.values()), f"{LATEST}-runtime-async"])
def way(request):
    """A runtime, and options for the compiler: state machines on each, and then none."""
    return (LATEST, RUNTIME_ASYNC) if request.param == "runtime-async" else (request.param, {})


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
def test_continuations_group_under_their_source_methods(way, optimize):
    runtime, options = way
    recording = record(awaits(*SCENES, runtime=runtime, optimize=optimize, **options))
    folded = assert_folded_without_loss(recording)
    assert_reads_as_the_source(paths_to_spin(folded), PATHS)
    spinning = folded.through("Awaits.Spin(*")
    assert spinning.share(TASKS) + spinning.share(POOL) < 0.005
    assert spinning.through("Awaits.Loop()", "System.Threading.Tasks.Parallel.For(*").total > 0
    raw = recording.export_folded("--raw-frames")
    # The runtime resumes an awaiting method from a loop, and so not on top of the awaited one.
    woken = ("Write", "Read") if options else ("Inner", "Outer")
    assert any(path[:2] == woken for path in paths_to_spin(raw))
    assert not MACHINERY.search(recording.stderr)


def test_the_cost_of_millions_of_tiny_tasks_stays_visible_and_takes_no_room(way):
    runtime, options = way
    recording = record(awaits("swarm", runtime=runtime, **options))
    folded = assert_folded_without_loss(recording)
    assert folded.share(TASKS) + folded.share(POOL) > 0.4
    assert folded.through("Awaits.Tiny(*", TASKS).total > 0
    assert folded.through("Awaits.Swarm(*", "Awaits.Tiny(*").total > 0
    assert folded.share("Awaits.Tiny(*", "Awaits.Swarm(*") < 0.01
    assert folded.share("Awaits.Tiny(*", "Awaits.Tiny(*") < 0.01
    # Far less than a byte for each of the two million tasks.
    assert recording.path.stat().st_size < 500_000


def test_a_web_service(way):
    runtime, options = way
    shop = compile_csharp("record/WebShop.cs", aspnet=True, **options)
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

    if not options:  # with runtime async, the handler has returned by then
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
def test_a_nettrace_file(way, has_assembly):
    runtime, options = way
    program = compile_csharp("async/Awaits.cs", **options).copy_to(Path("app").resolve())
    run(*runtime.command(program, "tasks", "recursion", "block"),
        env={"DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "run.nettrace"})
    if not has_assembly:
        program.path.unlink()
    folded = assert_folded_without_loss(Recording(Path("run.nettrace")), "--event", "wall")
    assert_reads_as_the_source(paths_to_spin(folded), {("Outer",), ("Inner",), ("Outer", "Inner"),
                                                       ("Main", "Recurse", "Recurse", "Recurse")})
    blocked = folded.through("Awaits.Block()", "System.Threading.Tasks.Task.Wait(*")
    assert blocked.total > blocked.through(TASKS).total * 2


def forms(precompiled=False):
    program = compile_csharp("async/Forms.cs", "Work.cs", **RUNTIME_ASYNC)
    return crossgen(program) if precompiled else program


def at(method, remark):
    lines = (PROGRAMS / "async/Forms.cs").read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, 1) if text.endswith(f"// {remark}")]
    return f"Forms.{method} Forms.cs:{line}"


def assert_forms_read_as_the_source(recording):
    assert_folded_without_loss(recording)
    folded = recording.export_folded("--lines").through("Forms.Busy(*")
    paths = Counter()
    for stack, weight in folded.stacks.items():
        paths[tuple(frame for frame in stack if re.match(r"Forms\.(?!Busy|Main)", frame))] += weight
    call, wait = at("Serve()", "the call"), at("Run(Sender)", "the first await")
    own, forward = at("Forward()", "not async"), at("Forward()", "forwarded")
    before = at("Body<int>(int)", "before the await")
    expected = {(call, own), (call, forward, before), (wait, own), (wait, forward, before),
                (at("Body<int>(int)", "after the await"),), (at("Run(Sender)", "handler"),),
                (at("Run(Sender)", "the second await"), at("Locked()", "under the lock"))}
    assert {path for path, weight in paths.items() if weight > folded.total / 50} == expected
    assert folded.share("[unknown]") + folded.share("[truncated]") + folded.share(TASKS) < 0.02


@pytest.mark.parametrize("precompiled, env", [(False, {}), (False, UNTIERED), (True, UNTIERED)],
                         ids=["tier0", "optimized", "precompiled"])
def test_runtime_async_methods_have_one_frame_and_their_lines(clock, precompiled, env):
    recording = record(LATEST.command(forms(precompiled)), "--exceptions", clock=clock, env=env,
                       input="go\n")
    assert_forms_read_as_the_source(recording)
    raw = recording.export_folded("--raw-frames", "--lines")
    # A thunk has IL of its own, whose offsets would give other lines.
    assert {frame for frame in raw.frames if frame.startswith("Forms.Body<int>(int) [async thunk")
            } == {at("Body<int>(int) [async thunk]", "before the await")}
    throws = recording.export_folded("--event", "exceptions").leaf("Forms.Refusal")
    assert throws.through("Forms.Refuse()", "Forms.Refusal").total == 2
    # Only awaiting a task throws again: between async methods, the runtime finds the handler.
    assert throws.through("Forms.Run(Sender)", TASKS).total == 1 == throws.total - 2


@pytest.mark.parametrize("precompiled", [False, True], ids=["jit", "precompiled"])
def test_attaching_to_runtime_async_code(clock, precompiled):
    with started(*LATEST.command(forms(precompiled))) as program:
        def serve():
            print("go", file=program.stdin, flush=True)
            assert program.stdout.readline() == "done\n"

        serve()
        with started(CLRLENS, "record", "--pid", program.pid, "--clock", clock,
                     "-o", "run.clens") as recorder:
            assert "Ctrl-C ends it" in recorder.stderr.readline()
            serve()
            program.communicate(timeout=240)
            recorder.communicate(timeout=240)
    assert_forms_read_as_the_source(Recording(Path("run.clens")))


@pytest.mark.parametrize("precompiled", [False, True], ids=["jit", "precompiled"])
def test_images_counts_each_async_method_once(precompiled):
    recording = record(LATEST.command(forms(precompiled)), input="go\n")
    [module] = json.loads(clrlens("images", recording.path, "--methods", "--module", "Forms.dll",
                                  "--format", "json").stdout)["modules"]
    counted = Counter(method["name"] for method in module["methods"]
                      if method["outcome"] in ("precompiled", "compiled"))
    # Sender.Send has precompiled code, but none for callers that await it.
    assert {"Forms.Forward()", "Forms.Body<int>(int)", "Sender.Send()"} <= set(counted)
    assert set(counted.values()) == {1} and not [name for name in counted if "[async" in name]
    assert module["precompiled"] + module["compiled"] == len(counted)
    assert module["rejected"] == 0 and (module["precompiled"] > 10) == precompiled
    assert module["jit_time"] == sum(method["jit_time"] or 0 for method in module["methods"]
                                     if method["outcome"] != "recompiled")


@pytest.mark.parametrize("source", ["record", "nettrace"])
def test_suspended_methods_are_allocated_as_continuations(source):
    command = awaits("swarm", **RUNTIME_ASYNC)
    if source == "record":
        recording = record(command, "--alloc")
    else:
        recording = Recording(Path("run.nettrace"))
        run(*command, env={"DOTNET_EnableEventPipe": 1,
                           "DOTNET_EventPipeOutputPath": recording.path,
                           "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x19:5"})
    allocated = recording.export_folded("--event", "alloc").through("Awaits.Tiny(int)")
    assert allocated.leaf("Continuation").total > 0.95 * allocated.total > 50e6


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
        "loop": COMPILER + "AsyncHelpers.RuntimeAsyncTask<int>.DispatchContinuations()",
        "suspend": COMPILER + "AsyncHelpers.CreateRuntimeAsyncTask<T>(ref RuntimeAsyncAwaitState)",
        "queue": "System.Collections.Concurrent.ConcurrentQueue<T>.TryDequeue(out T)",
        "copy": "System.IO.Stream.CopyToAsync(Stream)"}


def with_stacks(*stacks):
    return described(row("module", name="System.Private.CoreLib.dll"),
                     *(row("function", name=name, as_=short) for short, name in CORE.items()),
                     row("function", name="EventSource.IsEnabled()", kind="inlined", as_="check"),
                     row("module", name="App.dll"), row("function", name="clone", kind="native"),
                     row("function", name="Job()", kind="inlined", as_="inlined"),
                     row("function", name="A() [async thunk]", as_="thunk"),
                     row("function", name="A() [async resumption]", as_="resume"),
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
    ("Main() thunk A() A()", "Main() A() A()"),
    ("Main() thunk A() thunk A()", "Main() A() A()"),
    ("Main() thunk", "Main() A()"),
    ("Main() thunk suspend", "Main() A() tasks"),
    ("clone thread dispatch execute context thunk A()", "clone thread A()"),
    ("clone Main() thunk A() complete loop resume A()", "clone A()"),
    ("clone Main() complete loop resume", "clone tasks"),
    ("clone Main() complete loop copy", "clone copy"),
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
