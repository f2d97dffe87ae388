"""cover and trace on async methods that have no state machine."""

import re

import pytest

from harness import LATEST, clrlens, compile_csharp, crossgen, run
from instrumented import MODES, RUNTIME_ASYNC, Covered, Traced, lines_marked

WORKERS = 32
UNTIMED = " [calls only]"
OPTIMIZED_AT_ONCE = {"DOTNET_TieredCompilation": 0}
each_build = pytest.mark.parametrize(
    "optimize, env", [(False, {}), (True, {}), (True, OPTIMIZED_AT_ONCE)],
    ids=["debug", "release", "untiered"])


def suspensions(optimize=True, flags=(RUNTIME_ASYNC,)):
    return compile_csharp("cover/Suspensions.cs", optimize=optimize, target=LATEST, flags=flags)


def outcomes(covered):
    return {name: sorted(way[-1] for way in method["branches"])
            for name, method in covered.methods.items() if "Spins" not in name}


@each_build
@pytest.mark.parametrize("counts", [[], ["--counts"]], ids=["hits", "counts"])
def test_coverage_is_that_of_state_machines(optimize, env, counts):
    expected = Covered(LATEST.command(suspensions(optimize, flags=())), *counts)
    command = LATEST.command(suspensions(optimize))
    covered = Covered(command, *counts, env=env)
    assert covered.result.stdout == run(*command, env=env).stdout
    assert "not rewritten" not in covered.result.stderr and covered.gaps() == []
    assert outcomes(covered) == outcomes(expected)
    ours, theirs = covered.files["Suspensions.cs"], expected.files["Suspensions.cs"]
    differing = {line for line in ours.keys() & theirs.keys() if ours[line] != theirs[line]}
    assert differing <= set(lines_marked("Suspensions.cs", "varies")) and len(ours) > 80
    assert [covered.hits("Suspensions.cs", mark) for mark in ("busy", "busy in a handler")] == (
        [WORKERS * 100 * 500, WORKERS * 200_000] if counts else [1, 1])


@each_build
def test_a_trace_has_exact_calls_and_changes_nothing(optimize, env):
    def own_calls(traced):
        return {name.removesuffix(UNTIMED): calls for name, calls in traced.calls.items()
                if not re.search(r"\[JIT]|IValueTaskSource|FirstChance|\)\.new\(\)", name)}

    expected = Traced(LATEST.command(suspensions(optimize, flags=())), "--include", "*")
    command = LATEST.command(suspensions(optimize))
    traced = Traced(command, "--include", "*", env=env)
    assert traced.result.stdout == run(*command, env=env).stdout
    assert "not rewritten" not in traced.result.stderr
    assert own_calls(traced) == own_calls(expected)
    assert traced.calls["Suspensions.Forwards(int)"] == WORKERS * 100 + 1  # it is not async
    assert traced.calls["Suspensions.Work(int)" + UNTIMED] == WORKERS

    # Waits is suspended during Pause, on the same thread. Were it left open, it would hold Pause.
    tree = traced.tree()
    assert tree[("Main", "Pause")] == 1
    assert not [path for path in tree if any("Waits" in name for name in path[:-1])]


@pytest.mark.parametrize("mode", MODES)
def test_precompiled_async_methods_get_their_probes(mode):
    command = LATEST.command(crossgen(suspensions()))
    if mode == "trace":
        calls = Traced(command, "--include", "*").calls
        assert calls["Suspensions.Wraps(int)"] == WORKERS * 100
        assert calls["Suspensions.Work(int)" + UNTIMED] == WORKERS
    else:
        assert Covered(command, *MODES[mode][1:]).gaps() == []


def test_the_frameworks_own_async_methods_are_traced():
    command = LATEST.command(suspensions())
    traced = Traced(command, "--include", "[System.Private.CoreLib]*", "--include", "*")
    assert traced.result.stdout == run(*command).stdout
    reading = "System.IO.StreamReader.ReadLineAsyncInternal(CancellationToken)"
    assert traced.calls[reading + UNTIMED] == 1001
    said = clrlens("trace", "-o", "out.clens", "--include", "Suspensions.Main", "--include",
                   "System.Runtime.CompilerServices.AsyncHelpers.Await(", "--", *command).stderr
    assert "the runtime suspends other methods with it" in said
