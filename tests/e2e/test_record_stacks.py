"""The unwinder keeps every caller."""

import re

import pytest

from harness import record, run
from harness.subjects import native_library, puppet, rootless, subject, unnamed

MAIN = "Callers.Main(string[])"
REPEAT = "Work.Repeat(double, Action)"
SPIN = "Work.Spin(double)"


def assert_always_called_by(folded, *chain):
    """Nearly all samples in the last frame of the chain have the whole chain."""
    inside = folded.through(chain[-1])
    assert inside.total >= 40
    strays = inside.where(lambda stack: ";".join(chain) not in ";".join(stack))
    assert strays.total <= inside.total * 0.005


@pytest.fixture
def callers(runtime, clock):
    def profile(scenario, milliseconds):
        command = runtime.command(subject("Callers"), scenario, milliseconds)
        return record(command, clock=clock).folded
    return profile


def test_frameless_leaf(callers):
    folded = callers("leaf", 1000)

    assert folded.leaf("Callers.Leaf(long)").total > 300
    assert_always_called_by(folded, MAIN, REPEAT, "Callers.CallLeaf()", "Callers.Leaf(long)")


def test_prologs_and_epilogs(callers):
    folded = callers("prolog", 1000)

    assert_always_called_by(folded, MAIN, REPEAT, "Callers.CallFramed()",
                            "Callers.Framed(long, long, long, long, long)")
    same = folded.through("Callers.Same(long)")
    assert same.through("Callers.Framed(*", "Callers.Same(long)").total >= same.total * 0.995


def test_dispatch_stubs_are_charged_to_their_caller(callers):
    repeating = callers("stubs", 1000).through(MAIN, REPEAT)

    assert repeating.total > 900
    assert repeating.share(REPEAT, "Callers.CallStubs()") > 0.98
    assert unnamed(repeating).total == 0


def test_method_replaced_on_the_stack(callers):
    folded = callers("osr", 400)

    loop = "Callers.LongLoop(double)"
    assert_always_called_by(folded, MAIN, "Callers.CallLongLoop(double)", loop)
    assert_always_called_by(folded, "Callers.CallLongLoop(double)", loop, "Callers.Leaf(long)")
    assert folded.through(loop, loop).total == 0


def test_catch_block(callers):
    spinning = callers("handler", 200).through(SPIN)

    assert_always_called_by(spinning, "Callers.InHandler(double)", SPIN)
    assert spinning.share(MAIN, "Callers.InHandler(double)") == 1
    assert unnamed(spinning).total == 0


def test_2000_frames_arrive_whole(runtime, clock):
    folded = record(runtime.command(subject("Deep")), clock=clock).folded

    descent = ("Deep.Ping(int)", "Deep.Pong(int)") * 1000 + (SPIN,)
    whole = 0
    for top in ("Deep.First()", "Deep.Second()", "Deep.OnThread()"):
        samples = folded.where(lambda stack: top in stack and
                               stack[stack.index(top) + 1:][:len(descent)] == descent).total
        assert samples == pytest.approx(200, rel=0.15), top
        whole += samples
    assert whole >= folded.through(SPIN).total * 0.99


def test_native_code_without_frame_pointers(runtime, clock):
    folded = record(runtime.command(subject("Native"), native_library()), clock=clock).folded

    step = "physics::Solver<long>::step(long)"
    assert_always_called_by(folded, "run_physics", "physics::simulate(int)", step)
    assert folded.through(step).share("Native.Main(string[])", "Native.CallOut()") >= 0.99
    called_back = folded.through("Native.Callback()", SPIN)
    assert called_back.total > 100
    for caller in ("call_back", "Native.CallOutAndBack()", "Native.Main(string[])"):
        assert called_back.share(caller) >= 0.99
    assert rootless(folded.through(step)).total + rootless(called_back).total == 0


def test_stripped_native_code_is_grouped_by_function(runtime, clock, tmp_path):
    library = native_library("native.cpp", "-fno-weak", "-fvisibility-inlines-hidden")
    start = re.search(r"^0*(\w+) \w .*::step\(", run("nm", "-C", library).stdout, re.MULTILINE)[1]
    run("strip", "-o", "libbare.so", library)

    command = runtime.command(subject("Native"), tmp_path / "libbare.so")
    calling = record(command, clock=clock).folded.through("Native.CallOut()")

    assert calling.share("run_physics", "physics::simulate(int)", f"libbare.so+0x{start}") > 0.9


def test_fault_at_the_first_instruction_of_a_method(runtime, clock):
    command = puppet("nulls=400", runtime=runtime)
    catching = record(command, clock=clock, env={"DOTNET_TieredCompilation": 0}).folded.through(
        "Puppet.CatchNulls(double)")

    assert catching.share("Puppet.CatchNulls.lambda#1()", "Puppet.Read(Puppet.Node)") > 0.2
    assert unnamed(catching).total <= catching.total * 0.02
