"""The views of `report`, on recordings whose numbers are known."""

import csv
import fcntl
import io
import os
import pty
import struct
import termios
from pathlib import Path

import pytest

from harness import clrlens
from harness.described import MS, described, row, sample

VIEWS = ["functions", "modules", "tree", "callers", "threads"]
EVENTS = {"cpu": "nanoseconds", "wall": "nanoseconds", "alloc": "bytes", "locks": "nanoseconds",
          "exceptions": "count"}


@pytest.fixture
def shop():
    return described(
        row("module", name="libcoreclr.so", path="/dotnet/libcoreclr.so", native=True),
        row("function", name="libcoreclr.so+0x1a40", kind="GC", as_="gc"),
        row("module", name="Shop.dll", path="/srv/café app/Shop.dll", version="1.0.0.0"),
        row("function", name="Price()", kind="inlined", as_="inlined"),
        row("thread", tid=1, name="main"), row("thread", tid=2, name="Worker 7"),
        sample("Main()", "Fib(int)", "Fib(int)", "Fib(int)", repeat=40, tid=1),
        sample("Main()", "Fib(int)", "Price()", repeat=20, tid=1),
        sample("Main()", "Fib(int)", "inlined", repeat=10, tid=1),
        sample("Run()", "gc", repeat=28, tid=2),
        sample("[truncated]", "Price()", tid=2), sample("Run()", "[unknown]", tid=2))


def costs(rows):
    return {r["name"]: (r["self"] / MS, r["total"] / MS) for r in rows}


def outline(rows):
    return [(r["depth"], r["name"], r["total"] / MS) for r in rows]


def test_functions_count_recursion_once_and_inlining_together(shop):
    report = shop.report()
    assert costs(report["functions"]) == {
        "Fib(int)": (40, 70), "Price()": (31, 31), "libcoreclr.so+0x1a40": (28, 28),
        "[unknown]": (1, 1), "Main()": (0, 70), "Run()": (0, 29), "[truncated]": (0, 1)}
    assert [(r["name"], r["module"], r["kind"]) for r in report["functions"][::2]][:2] == [
        ("Fib(int)", "Shop.dll", "optimized"), ("libcoreclr.so+0x1a40", "libcoreclr.so", "GC")]
    assert (report["version"], report["total"], report["samples"]) == (1, 100 * MS, 100)
    assert (report["named_percent"], report["rooted_percent"]) == (99, 99)
    assert report["kinds"]["GC"] == 28 * MS
    assert "libcoreclr.so+0x1a40 [GC]" in clrlens("report", shop.path).stdout


def test_totals_of_a_random_tree_match_its_folded_stacks():
    recording = described(row("random", samples=400, functions=60))
    folded = recording.folded
    assert len(folded.frames) > 16  # fewer are summed another way
    assert costs(recording.report()["functions"]) == {
        name: (folded.leaf(name).total, folded.where(lambda stack: name in stack).total)
        for name in folded.frames}


def test_modules_and_threads(shop):
    modules = shop.report("--view", "modules")["modules"]
    assert [(m["path"], m["self"] / MS, m["total"] / MS) for m in modules[:2]] == [
        ("/srv/café app/Shop.dll", 71, 100), ("/dotnet/libcoreclr.so", 28, 28)]
    threads = shop.report("--view", "threads")["threads"]
    assert [(t["tid"], t["name"], t["total"] / MS) for t in threads] == [
        (1, "main", 70), (2, "Worker 7", 30)]


def test_tree(shop):
    tree = shop.report("--view", "tree", "--min", "2%")["tree"]
    assert outline(tree) == [
        (0, "Main()", 70), (1, "Fib(int)", 70), (2, "Fib(int)", 40), (3, "Fib(int)", 40),
        (2, "Price()", 30), (0, "Run()", 29), (1, "libcoreclr.so+0x1a40", 28)]
    assert tree[4]["inlined"] == 10 * MS
    assert "Price() [partly inlined]" in clrlens("report", shop.path, "--view", "tree").stdout
    assert outline(shop.report("--view", "tree", "--function", "fib")["tree"])[0] == (
        0, "Fib(int)", 70)


def test_callers(shop):
    assert outline(shop.report("--view", "callers", "--function", "Price")["callers"]) == [
        (0, "Price()", 31), (1, "Fib(int)", 30), (2, "Main()", 30), (1, "[truncated]", 1)]
    assert outline(shop.report("--view", "callers", "--function", "Fib")["callers"]) == [
        (0, "Fib(int)", 70), (1, "Fib(int)", 40), (2, "Fib(int)", 40), (3, "Main()", 40),
        (1, "Main()", 30)]
    roots = [r for r in shop.report("--view", "callers")["callers"] if r["depth"] == 0]
    assert sum(r["total"] for r in roots) == 100 * MS


@pytest.mark.parametrize("options, total", [
    (["--thread", "2"], 30), (["--thread", "work*7"], 30), (["--from", "90ms"], 10),
    (["--from", "0.03", "--to", "45ms"], 15), (["--function", "PRICE"], 31),
    (["--function", "Price", "--thread", "main", "--to", "50ms"], 10)])
def test_filters(shop, options, total):
    assert shop.report(*options)["total"] == total * MS
    assert shop.export_folded(*options).total == total


@pytest.mark.parametrize("options, message", [
    (["--thread", "9"], "no thread with samples matches '9'"),
    (["--function", "Nope"], "no function with samples matches 'Nope'"),
    (["--from", "5s"], "no samples lie in that time range; the recording lasts 100 ms"),
    (["--event", "alloc"], "no alloc samples, only cpu")])
def test_a_filter_that_matches_nothing_says_so(shop, options, message):
    for command in (["report"], ["report", "--format", "json"], ["export", "-o", "x.folded"]):
        result = clrlens(*command, shop.path, *options, status=1)
        assert message in result.stderr and result.stdout == ""
    assert not Path("x.folded").exists()


@pytest.mark.parametrize("event", EVENTS)
def test_every_event_works_in_every_view(event):
    recording = described(*(sample("Main()", name, event=name, weight=(n + 1) * MS)
                            for n, name in enumerate(EVENTS)))
    weight = (list(EVENTS).index(event) + 1) * MS
    for view in VIEWS:
        report = recording.report("--view", view, "--event", event)
        assert (report["unit"], report[view][0]["total"]) == (EVENTS[event], weight)
        text = clrlens("report", recording.path, "-v", view, "-e", event, "--format", "csv").stdout
        assert next(csv.DictReader(io.StringIO(text)))["total"] == str(weight)
        assert "100.0%" in clrlens("report", recording.path, "-v", view, "-e", event).stdout


def test_two_versions_of_an_assembly_stay_apart():
    recording = described(
        *(line for n in (1, 2) for line in (
            row("module", name="Lib.dll", path=f"/v{n}/Lib.dll", version=f"{n}.0"),
            sample("Lib.Work()", repeat=n))))
    assert [(f["module_path"], f["self"] / MS) for f in recording.report()["functions"]] == [
        ("/v2/Lib.dll", 2), ("/v1/Lib.dll", 1)]
    assert recording.folded.stacks == {("Lib.Work() [Lib.dll (1.0)]",): 1,
                                       ("Lib.Work() [Lib.dll (2.0)]",): 2}


def test_a_name_copied_with_its_labels_is_a_pattern():
    recording = described(
        row("function", name="libcoreclr.so+0x10", kind="runtime"),
        row("function", name="Price()", kind="inlined"),
        sample("libcoreclr.so+0x10", repeat=4), sample("Main()", "Price()", repeat=3),
        *(line for n in (1, 2) for line in (
            row("module", name="Lib.dll", path=f"/{n}/Lib.dll", version=f"{n}.0", reason="none"),
            row("function", name="Work()", as_=f"work{n}"), sample(f"work{n}", repeat=n))))
    tree = clrlens("report", recording.path, "--view", "tree").stdout
    for name, count in [("libcoreclr.so+0x10 [runtime]", 4), ("Price() [inlined]", 3),
                        ("Work() [Lib.dll (2.0)]", 2), ("Work() [Lib.dll (1.0)]", 1)]:
        assert name in tree and recording.report("--function", name)["total"] == count * MS
    assert recording.report("--thread", "thread 100")["total"] == 10 * MS
    images = clrlens("images", recording.path, "--module", "Lib.dll (2.0)", "--format", "json")
    assert "/2/Lib.dll" in images.stdout and "/1/Lib.dll" not in images.stdout


def test_traced_profiles_show_calls():
    recording = described(row("info", calls=True), sample("Main()", weight=0, count=1),
                          sample("Main()", "Fib(int)", weight=10, count=2),
                          sample("Main()", "Fib(int)", "Fib(int)", weight=30, count=6))
    assert [(f["name"], f["total"], f["calls"]) for f in recording.report()["functions"]] == [
        ("Fib(int)", 40, 8), ("Main()", 40, 1)]
    callers = recording.report("--view", "callers", "--function", "Fib")["callers"]
    assert [(c["name"], c["calls"]) for c in callers if c["depth"] == 1] == [
        ("Fib(int)", 6), ("Main()", 2)]
    assert "Calls" in clrlens("report", recording.path).stdout


def test_a_call_that_took_no_time_keeps_its_kind():
    recording = described(row("info", calls=True), row("function", name="Get()", kind="traced"),
                          sample("Main()"), sample("Main()", "Get()", weight=0))
    assert {f["name"]: f["kind"] for f in recording.report()["functions"]}["Get()"] == "traced"


def test_runtime():
    recording = described(
        row("info", duration=1000 * MS),
        row("gc", time=10 * MS, duration=5 * MS, generation=0, reason="small allocation"),
        row("gc", time=500 * MS, duration=45 * MS, generation=2, reason="induced"),
        row("jit", function="Main()", time=MS, duration=3 * MS),
        row("jit", function="Main()", time=600 * MS, duration=7 * MS, outcome="recompiled"),
        row("pool", time=700 * MS, workers=9, reason="starvation"))
    report = recording.report("--view", "runtime")
    assert [(t["count"], t["time"] / MS, t["percent"]) for t in report["totals"]] == [
        (2, 50, 5), (1, 5, 0.5), (0, 0, 0), (1, 45, 4.5), (1, 3, 0.3), (1, 7, 0.7)]
    assert report["thread_pool"] == [{"time": 700 * MS, "workers": 9, "reason": "starvation"}]
    assert recording.report("--view", "runtime", "--from", "0.1")["gc_pauses"] == [
        {"time": 500 * MS, "duration": 45 * MS, "generation": 2, "reason": "induced"}]
    text = clrlens("report", recording.path, "--view", "runtime", "--format", "csv").stdout
    assert len(list(csv.DictReader(io.StringIO(text)))) == 5
    assert "induced" in clrlens("report", recording.path, "--view", "runtime").stdout


REFUSED = row("module", name="Big.dll", image="refused", reason="it was loaded from bytes")


@pytest.mark.parametrize("rows, finding, evidence", [
    ([REFUSED, row("jit", function="Big.F()", duration=40 * MS)], "refused-image",
     "40% of the CPU time. Reason: it was loaded from bytes"),
    ([row("function", name="F()", kind="tier 0")], "hot-tier0", "60.0 ms"),
    ([row("function", name="F()", kind="JIT")], "jit-time", "60.0 ms"),
    ([row("function", name="F()", kind="GC")], "gc-time", "60.0 ms"),
    ([row("gc", duration=30 * MS)], "gc-time", "30.0 ms"),
    ([row("function", name="System.Runtime.EH.DispatchEx()", as_="F()")], "exception-time", "60.0"),
    ([row("pool", workers=n, reason="starvation") for n in (8, 9)], "thread-pool-starvation",
     "9 workers"),
    ([row("info", dropped=25), sample("Main()", event="wall", repeat=5000)], "dropped-samples",
     "25 of 125"),
    ([row("info", source="nettrace"),
      row("function", name="System.Threading.Thread.PollGC()", as_="F()")],
     "safe-point-bias", "60.0 ms"),
    ([REFUSED, row("jit", function="Big.F()", duration=MS), row("gc", duration=MS)], None, None)])
def test_findings(rows, finding, evidence):
    recording = described(*rows, sample("Main()", "F()", repeat=60), sample("Main()", repeat=40))
    findings = recording.report()["findings"]
    assert [f["id"] for f in findings] == ([finding] if finding else [])
    if finding:
        assert evidence in findings[0]["evidence"]
        assert findings[0]["title"] in clrlens("report", recording.path).stdout


def test_folded_machinery_is_no_hot_method():
    names = [f"System.Threading.Tasks.Task.Step{n}()" for n in range(20)]
    recording = described(
        row("module", name="System.Private.CoreLib.dll"),
        *(line for name in names for line in (row("function", name=name, kind="tier 0"),
                                              sample(name, repeat=5))))
    report = recording.report()
    assert report["functions"][0]["name"] == "[task machinery]" and report["findings"] == []


def test_names_stay_text():
    names = ['=HYPERLINK("http://x","y")', "\x1b]0;title\x07\x9b2J", 'a,"b"\r\nc\\', "@x", "é<日本>"]
    recording = described(row("thread", tid=1, name=names[1]), *map(sample, names))
    assert {f["name"] for f in recording.report()["functions"]} == set(names)
    for view in VIEWS:
        for form in ("text", "json", "csv"):
            text = clrlens("report", recording.path, "-v", view, "--format", form).stdout
            assert not set(text) & set("\x1b\x07\x9b\r")
    text = clrlens("report", recording.path, "--format", "csv").stdout
    assert [r["name"] for r in csv.DictReader(io.StringIO(text))] == [
        "'" + names[0], "\ufffd]0;title\ufffd\ufffd2J", 'a,"b"\ufffd\ufffdc\\', "'@x", names[4]]


def on_terminal(width, *words):
    terminal, line = pty.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    clrlens(*words, stdout=line)
    os.close(line)
    text = b""
    with pytest.raises(OSError):  # how a terminal says that it was closed
        while True:
            text += os.read(terminal, 4096)
    os.close(terminal)
    return text


@pytest.mark.parametrize("width", [50, 80, 130])
def test_text_fits_the_terminal(width):
    name = "Very.Long" + ".Namespace" * 20 + ".Cart.Total(Dictionary<string, List<Item>>, int)"
    recording = described(sample(*[name] * 12))
    for view in ("functions", "tree"):
        text = on_terminal(width, "report", recording.path, "--view", view)
        assert max(map(len, text.decode().splitlines())) <= width
        assert b"Cart.Total(...)" in text
    assert name in clrlens("report", recording.path).stdout


def test_a_very_deep_stack():
    recording = described(sample(*["Down()"] * 200_000))
    assert costs(recording.report()["functions"]) == {"Down()": (1, 1)}
    assert len(next(iter(recording.folded.stacks))) == 200_000
    assert "199999> Down()" in clrlens("report", recording.path, "--view", "callers").stdout


def test_cut_and_damaged_recordings_keep_their_good_part():
    whole = described(sample("Early()"), "flush", sample("Late()")).path.read_bytes()
    Path("cut.clens").write_bytes(whole[:-5])
    Path("bad.clens").write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    for name, message in [("cut.clens", "was cut short"), ("bad.clens", "is damaged")]:
        result = clrlens("report", name)
        assert "Early()" in result.stdout and "Late()" not in result.stdout
        assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("content, message", [
    (b"", "the file is empty"), (b"PK\3\4" * 9, "neither a .clens recording nor a .nettrace"),
    (b"\x89CLENS\r\n\1", "cut off inside its header"),
    (b"\x89CLENS\r\n\7\0\0\0", "format version 7"),
    (b"\x89CLENS\r\n\1\0\0\0" + b"x" * 30, "the chunk at byte 12 of 42 is damaged"),
    (b"\x89CLENS\n\1\0\0\0", "line endings")])
def test_bad_files(content, message):
    Path("x.clens").write_bytes(content)
    result = clrlens("report", "x.clens", status=1)
    assert message in result.stderr and "x.clens" in result.stderr
    assert result.stderr.count("\n") == 1


def test_empty_and_missing_recordings():
    assert "holds no samples" in clrlens("report", described().path, status=1).stderr
    Path("cut.clens").write_bytes(described(sample("F()")).path.read_bytes()[:50])
    assert clrlens("report", "cut.clens", status=1).stderr == (
        "clrlens: cut.clens holds no samples: it was cut short, or is still being written\n")
    assert "No such file" in clrlens("report", "absent.clens", status=1).stderr
    assert "it is a folder" in clrlens("report", ".", status=1).stderr


def test_a_shortened_file_name_is_more_than_its_extension():
    recording = described(sample("/usr/share/dotnet/System.Collections.Concurrency.dll"))
    assert b"urrency.dll" in on_terminal(28, "report", recording.path)


def test_a_range_of_time_takes_its_part_of_a_wait():
    recording = described(*(sample(name, event="wall", time=start * MS, weight=length * MS)
                            for name, start, length in [("Early", 0, 200), ("Across", 0, 1000),
                                                        ("Into", 100, 150), ("Out", 450, 900)]))
    functions = recording.report("--from", "200ms", "--to", "500ms")["functions"]
    assert {f["name"]: f["self"] / MS for f in functions} == {"Across": 300, "Into": 50, "Out": 50}
    assert recording.export_folded("--from", "900ms").total == 550 * MS


def test_a_trace_has_no_range_of_time():
    path = described(row("info", calls=True), sample("F", time=0)).path
    for option in ("--from", "--to"):
        assert "has no timeline" in clrlens("report", path, option, "1s", status=1).stderr
