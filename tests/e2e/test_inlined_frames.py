"""Methods that the JIT inlined, as frames of their own or at their call site."""

import pytest

from harness import PROGRAMS, compile_csharp, crossgen, record
from harness.inlining import inlining_shares
from symbol_support import line_of, lines_of, listing

SOURCE = (PROGRAMS / "Inlining.cs").read_text()
UNTIERED = {"DOTNET_TieredCompilation": 0}


@pytest.fixture(scope="module")
def program():
    return compile_csharp("Inlining.cs", "Work.cs")


def at(method, mark):
    return f"Inlining.{method} Inlining.cs:{line_of(mark, SOURCE)}"


def test_inlined_callees_get_their_share(runtime, program):
    recording = record(runtime.command(program, 400), env=UNTIERED)
    shares = inlining_shares(recording)
    # A sample lands just after a slow instruction, which for a short callee may be in the caller.
    for callee, error in {"Loop": 0.15, "Nested": 0.15, "Statements": 0.45}.items():
        timed, sampled = shares[callee]
        assert sampled == pytest.approx(timed, abs=error), callee
    nested = recording.export_folded("--lines").through("Inlining.Nested(*")
    assert nested.share(at("DriveNested(long, int, int)", "calls middle"),
                        at("Middle(long, int) [inlined]", "calls nested")) > 0.95

    [site] = [row for row in lines_of(recording, "DriveLoop")
              if row["line"] == line_of("calls loop", SOURCE)]
    assert site["inlined_callees"] == "Inlining.Loop(long, int)"
    assert "^ Inlining.Loop(long, int) [inlined]" in listing(recording, "DriveLoop").stdout
    inside = lines_of(recording, "Inlining.Loop(")
    assert inside[0]["inlined"] == inside[0]["total"]
    assert line_of("in loop", SOURCE) - inside[0]["line"] in (0, 1)

    # An expression may have no frame of its own, but then its call site has the cost.
    rows = lines_of(recording, "DriveExpression")
    call = line_of("calls expression", SOURCE)
    at_call = sum(row["total"] for row in rows if row["line"] in (call - 1, call))
    whole = sum(row["total"] for row in rows)
    assert at_call / whole == pytest.approx(shares["Expression"][0], abs=0.15)


def test_inlined_frames_appear_with_default_settings(runtime, program):
    folded = record(runtime.command(program, 1500, "first")).export_folded("--lines")
    inlined = folded.through("Inlining.Loop(long, int) [inlined]*")
    assert inlined.share(at("DriveLoop(long, int, int)", "calls loop")) > 0.95


def test_precompiled_code_charges_the_call_site(runtime, program):
    recording = record(runtime.command(crossgen(program, runtime), 400, "first"), env=UNTIERED)
    rows = lines_of(recording, "DriveLoop")
    assert rows[0]["line"] == line_of("calls loop", SOURCE)
    assert rows[0]["total"] / sum(row["total"] for row in rows) == pytest.approx(
        float(recording.stdout.split()[1]), abs=0.15)


def test_an_inlined_argument_is_not_taken_for_the_caller(runtime):
    program = compile_csharp("InlinedArgument.cs", "Work.cs")
    folded = record(runtime.command(program), env=UNTIERED).folded
    slow, prepare = (folded.through(f"InlinedArgument.{name}(*") for name in ("Slow", "Prepare"))

    assert slow.total > 100
    assert slow.share("InlinedArgument.Drive(int)", "InlinedArgument.Slow(*") == 1
    assert prepare.share("InlinedArgument.Next() [inlined]", "InlinedArgument.Prepare()") == 1
