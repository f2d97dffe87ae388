"""The arithmetic and layout of the lines view, on recordings with exact numbers."""

import hashlib

from harness.described import MS, described, row, sample
from symbol_support import lines_of, listing


def at(label, name, line, **fields):
    return row("function", as_=label, name=name, line=line, **({"file": "/src/A.cs"} | fields))


def test_recursion_counts_once_and_inlined_callees_are_charged_to_their_call_site():
    recording = described(
        row("module", name="A.dll"),
        at("call", "Walk()", 10), at("site", "Walk()", 12), at("again", "Walk()", 12, il=7),
        at("get", "Get()", 30, kind="inlined"), at("alone", "Get()", 30),
        sample("call", "call", "site", "get", repeat=5),
        sample("call", "again", repeat=2),
        sample("alone", repeat=3))
    costs = {row["line"]: (row["self"], row["total"], row["inlined_callees"])
             for row in lines_of(recording, "Walk")}
    assert costs == {10: (0, 7 * MS, ""), 12: (2 * MS, 7 * MS, "Get()")}
    [get] = lines_of(recording, "Get")
    assert (get["self"], get["inlined"]) == (8 * MS, 5 * MS)
    assert "Get() [partly inlined] in A.dll: 80.0% self" in listing(recording, "Get").stdout
    [marked] = [line for line in listing(recording, "Walk").stdout.splitlines() if "Get()" in line]
    assert marked.split() == ["50.0%", "5.00", "ms", "^", "Get()", "[inlined]"]


def test_long_gaps_are_left_out(tmp_path):
    source = tmp_path / "A.cs"
    source.write_text("".join(f"\ttext {number}\n" for number in range(1, 61)))
    place = {"file": source, "hash": f"SHA256:{hashlib.sha256(source.read_bytes()).hexdigest()}"}
    lines = [1, 8, 40, 60]
    recording = described(row("module", name="A.dll"),
                          *(at(line, "Run()", line, **place) for line in lines),
                          row("function", as_="nowhere", name="Run()"),
                          *(sample(line) for line in [*lines, "nowhere"]))
    text = listing(recording, "Run").stdout
    shown = [int(line.split()[-1]) for line in text.splitlines() if "    text " in line]
    assert shown == [*range(1, 11), *range(38, 43), 58, 59, 60]
    assert text.count("...") == 2
    assert text.splitlines()[-1].endswith("?")


def test_recording_cannot_name_a_file_without_knowing_its_hash(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("private\n")
    recording = described(row("module", name="A.dll"), at("a", "Run()", 1, file=secret),
                          row("module", name="b.so", native=True),
                          at("b", "run", 1, file=secret), sample("a", "b"))
    assert [row["source"] for row in lines_of(recording, "run")] == [None, None]
