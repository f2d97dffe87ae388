"""Exact calls, times and trees."""

import json
import re
from pathlib import Path

import pytest

from harness import LATEST, clrlens, crossgen, run
from harness.subjects import subject
from instrumented import Traced, assembled, customer, scenes, starts, unusual


@pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
def test_the_tree_is_exact_through_recursion_and_exceptions(runtime, optimize):
    traced = Traced(runtime.command(scenes(optimize), "calls"), "--include", "Scenes")
    assert traced.result.stdout == "6765\n"
    assert traced.calls["Scenes.Fibonacci(int)"] == 21_891
    assert traced.calls["Scenes.Awaiting()"] == 1
    assert traced.functions["Scenes.Calls()"]["kind"] == ("traced" if optimize else "tier 0")
    raw = {row["name"]: row["calls"]
           for row in traced.report("functions", "--raw-frames")["functions"]}
    assert raw["Scenes.Awaiting()"] == 1 and raw["Scenes.Awaiting() [async step]"] == 3

    tree, top = traced.tree(), ("Main", "Calls")
    assert [tree[top + ("Fibonacci",) * depth] for depth in (1, 2, 10, 20, 21)] == [1, 2, 512, 2, 0]
    thrown = {path[2:]: calls for path, calls in tree.items()
              if "Catcher" in path and "[JIT]" not in path}
    assert thrown == {("Catcher",): 50, ("Catcher", "Afterwards"): 50,
                      **{("Catcher",) + ("Descend",) * depth: 50 for depth in (1, 2, 3, 4)},
                      **{("Catcher",) + ("Descend",) * depth + ("Tiny",): 50
                         for depth in (1, 2, 3)}}


def test_times_are_elapsed_and_add_up():
    traced = Traced(LATEST.command(scenes(), "calls"), "--include", "Scenes")
    report = traced.report("functions")
    sleeper, calls = traced.functions["Scenes.Sleeper()"], traced.functions["Scenes.Calls()"]
    assert 195e6 < sleeper["self"] <= sleeper["total"] < calls["total"] < report["duration"]
    assert calls["self"] <= calls["total"] - sleeper["total"]


def test_the_probes_own_cost_is_taken_out():
    traced = Traced(LATEST.command(scenes(), "loop", 20_000_000), "--include", "Scenes")
    calls = traced.calls["Scenes.Tiny(int)"]
    cost = float(traced.result.stderr.split(" ns of probe cost")[0].split()[-1])
    assert calls == 5_000_000 and cost > 1
    report = traced.report("functions")
    assert report["duration"] - report["total"] > 0.9 * calls * (cost - 0.5)


def test_counts_are_exact_under_threads_and_tiers(runtime):
    traced = Traced(runtime.command(scenes(), "threads"), "--include", "Scenes.Loop", "--include",
                    "Tiny")
    assert traced.tree()[("Loop", "Tiny")] == (8 * 1_000_000 + 300 * 40) // 4
    assert traced.tree("--thread", "brief")[("Loop",)] == 300


def test_a_tail_call_takes_its_callers_place(runtime):
    traced = Traced(runtime.command(unusual()), "--include", "Unusual")
    tree = {path[1:]: calls for path, calls in traced.tree().items() if "[JIT]" not in path}
    assert tree == {(): 1, ("Even",): 1_500_003, ("Odd",): 1_500_002, ("Jumper",): 1, ("Show",): 5,
                    ("Carry",): 1, ("Guarded",): 2, ("Guarded", "DivideThenTail"): 2,
                    ("Guarded", "Afterwards"): 2}
    assert "not rewritten: Unusual.Full()" in traced.result.stderr


def test_a_tail_calling_method_that_throws_to_untraced_code_ends(runtime):
    traced = Traced(runtime.command(assembled("TailCalls"), 1), "--include", "Shapes",
                    "--include", "Program.Main")
    assert {path: calls for path, calls in traced.tree().items() if "Afterwards" in path} == {
        ("Main", "Afterwards"): 4}
    assert traced.functions["Program.Main(string[])"]["self"] > 195e6  # it sleeps after each catch


@pytest.mark.parametrize("debug", ["-debug=impl", "-debug=opt"], ids=["debug", "release"])
def test_tail_calls_keep_their_arguments_their_lines_and_a_flat_stack(runtime, debug):
    command = runtime.command(assembled("TailCalls", debug), 500_000)
    expected = run(*command).stdout
    assert expected.split()[:10] == [*["1500000"] * 2, *["1000000"] * 3, "text", "5", "1", "5", "7"]
    assert re.findall(r"Stays.*line (\d+)", expected) == ["500", "600"]
    traced = Traced(command, "--include", "*")
    assert traced.result.stdout == expected and "not rewritten" not in traced.result.stderr
    assert traced.tree()[("Main", "Swapped<U>")] == 1_000_000


@pytest.mark.parametrize("options", [[], ["--exclude", "Catcher"]], ids=["traced", "untraced"])
def test_a_compilation_that_fails_ends(options):
    traced = Traced(LATEST.command(starts()), "--include", "Starts", *options)
    paths = {path[2:]: calls for path, calls in traced.tree().items() if "Afterwards" in path}
    assert paths == ({("Afterwards",): 2} if options else
                     {("Afterwards",): 1, ("Catcher", "Afterwards"): 1})
    sleeper = "Starts.Outer()" if options else "Starts.Catcher()"
    assert traced.functions[sleeper]["self"] > 195e6
    assert traced.calls["[JIT]"] > 0


def test_handlers_get_the_exception_that_was_thrown(runtime):
    program = subject("MovingExceptions")
    traced = Traced(runtime.command(program, 300), "--include", "*")
    assert traced.result.stdout == "0 handlers saw another object\n"


def test_calls_survive_a_kill_and_children_are_traced():
    traced = Traced(LATEST.command(scenes(), "children"), "--include", "Scenes", "--exclude",
                    "Scenes.Run")
    tree = traced.tree()
    assert (tree[("Main",)], tree[("Main", "Loop", "Tiny")], tree[("Main", "Killed")]) == (4, 30, 1)
    assert traced.functions["Scenes.Killed()"]["self"] > 0
    assert not any("Run" in name for name in traced.calls)


def test_only_instrumented_modules_lose_their_precompiled_code(runtime):
    program = crossgen(customer(), runtime)
    traced = Traced(runtime.command(program, 200), "--include", "Shop.Cart",
                    env={"DOTNET_JitDisasmSummary": 1, "DOTNET_JitStdOutFile": "compiled.txt"})
    assert traced.calls == {"Shop.Cart.Discount(int)": 1}
    compiled = Path("compiled.txt").read_text()
    assert "Cart:Discount" in compiled and "Program:" not in compiled and "Console:" not in compiled
    [image] = json.loads(clrlens("images", "out.clens", "--format", "json").stdout)["modules"]
    assert image["path"].endswith("Shop.dll")
    assert image["native_image"] == "refused" and "instrumented" in image["reason"]


@pytest.mark.parametrize("options", [{"composite": True}, {"flags": ["--inputbubble"]}],
                         ids=["composite", "bubble"])
def test_a_module_that_may_hold_copies_of_traced_methods_is_not_called_instrumented(options):
    Traced(LATEST.command(crossgen(customer(), **options), 200), "--include", "Shop.Cart")
    images = json.loads(clrlens("images", "out.clens", "--format", "json").stdout)["modules"]
    reasons = {Path(image["path"]).stem: image["reason"] for image in images}
    assert "instrumented" in reasons["Shop"]
    assert "precompiled together" in reasons["Customer"]


def test_the_framework_is_traced_only_when_named(runtime):
    command = runtime.command(customer(), 200)
    assert not any(name.startswith("System.") for name in Traced(command, "--include", "*").calls)
    traced = Traced(command, "--include", "System.Console.", "--include",
                    "[System.Private.CoreLib]*")
    assert traced.result.stdout == "20\n"
    assert traced.calls["System.Console.WriteLine(int)"] == 1
    assert traced.calls["System.Int32.Parse(string)"] == 1


def test_other_views_read_a_trace():
    Traced(LATEST.command(scenes(), "calls"), "--include", "Scenes")
    folded = clrlens("export", "out.clens", "--format", "folded", "-o", "-").stdout
    assert "Scenes.Main(string[]);Scenes.Calls();Scenes.Sleeper() " in folded
    assert "Scenes.Calls()" in clrlens("report", "out.clens", "--view", "callers", "--function",
                                       "Sleeper").stdout


@pytest.mark.parametrize("pattern, words", [("Missing", "--include 'Missing' matches no method"),
                                            ("Scenes.Sleeper", "none of the 1 methods")])
def test_nothing_traced_is_an_error_that_keeps_the_earlier_file(pattern, words):
    Path("out.clens").write_text("earlier")
    result = clrlens("trace", "-o", "out.clens", "--include", pattern, "--",
                     *LATEST.command(scenes(), "loop", 1), status=1)
    assert words in result.stderr and Path("out.clens").read_text() == "earlier"


def test_a_recording_gets_a_new_name_and_the_exit_code_passes_through():
    clrlens("trace", "--include", "Scenes", "--", *LATEST.command(scenes(), "exit", 5), input="",
            status=5)
    [recording] = Path().glob("trace-*.clens")
    assert "Scenes.Main" in clrlens("report", recording).stdout
    assert "needs --include" in clrlens("trace", "--", "true", status=2).stderr
