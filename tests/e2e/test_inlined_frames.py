"""Methods that the JIT inlined, as frames of their own or at their call site."""

import pytest

from harness import PROGRAMS, compile_csharp, crossgen, record
from symbol_support import inlining_shares, line_of, lines_of, listing

SOURCE = (PROGRAMS / "Inlining.cs").read_text()
UNTIERED = {"DOTNET_TieredCompilation": 0}


@pytest.fixture(scope="module")
def program():
    return compile_csharp("Inlining.cs", "Work.cs")


def test_inlined_callees_get_their_share(runtime, program):
    recording = record(runtime.command(program, 400), env=UNTIERED)
    shares = inlining_shares(recording)
    for callee in ["Loop", "Nested", "Statements"]:
        timed, sampled = shares[callee]
        assert sampled == pytest.approx(timed, abs=0.15), callee
    assert recording.folded.through(
        "Inlining.DriveNested(long, int, int)", "Inlining.Middle(long, int) [inlined]",
        "Inlining.Nested(long, int) [inlined]").total > 0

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
    assert at_call / sum(row["total"] for row in rows) == pytest.approx(shares["Expression"][0],
                                                                       abs=0.15)


def test_inlined_frames_appear_with_default_settings(runtime, program):
    folded = record(runtime.command(program, 1500, "first")).folded
    assert folded.through("Inlining.DriveLoop(long, int, int)",
                          "Inlining.Loop(long, int) [inlined]").total > 0


def test_precompiled_code_charges_the_call_site(runtime, program):
    recording = record(runtime.command(crossgen(program, runtime), 400, "first"), env=UNTIERED)
    rows = lines_of(recording, "DriveLoop")
    assert rows[0]["line"] == line_of("calls loop", SOURCE)
    assert rows[0]["total"] / sum(row["total"] for row in rows) == pytest.approx(
        float(recording.stdout.split()[1]), abs=0.15)
