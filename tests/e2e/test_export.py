"""Each export, read back by the tool that it is for."""

import fcntl
import json
import os
import re
import resource
import signal
import tempfile
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from harness import CLRLENS, LATEST, Folded, clrlens, compile_csharp, record, run, wait_until
from harness.described import MS, described, row, sample
from harness.peers import npm_package

EVENTS = ["cpu", "wall", "alloc", "locks", "exceptions"]
ODD = 'Odd<"é">.\\</script>(int)'


@pytest.fixture
def shop():
    return described(
        row("function", name="Price()", kind="inlined", file="/src/Cart.cs", line=12,
            as_="inlined"),
        row("function", name="Total()", il=0x1a, as_="total"),
        row("thread", tid=1, name="main"), row("thread", tid=2, name="worker"),
        row("gc", time=MS, duration=MS, generation=1, reason="induced"),
        *(line for n, event in enumerate(EVENTS, 1) for line in (
            sample("Main()", "total", "inlined", repeat=3, tid=1, event=event, weight=n * MS),
            sample("Main()", ODD, repeat=2, tid=1, event=event, weight=n * MS),
            sample("Main()", "total", tid=2, event=event, weight=4 * n * MS))))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    program = compile_csharp("nettrace/Busy.cs", "Work.cs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("real"))
        return record(LATEST.command(program))


def export(recording, form, *options):
    clrlens("export", recording.path, "--format", form, "-o", "exported", *options)
    return Path("exported").resolve()


def costs(recording, *options, scale=1):
    """Self and total by name, as `report` gives them."""
    own, total = Counter(), Counter()
    for function in recording.report(*options)["functions"]:
        own[function["name"]] += function["self"] / scale
        total[function["name"]] += function["total"] / scale
    return {name: (own[name], total[name]) for name in total}


def bare(label):
    return re.sub(r" (\[(inlined|GC|JIT|runtime)\]|\((partial-)?inline\))$", "", label)


def test_folded(shop):
    assert shop.folded.stacks == {("Main()", "Total()", "Price() [inlined]"): 3,
                                  ("Main()", ODD): 2, ("Main()", "Total()"): 4}
    assert ("Main()", "Total() IL_001a", "Price() [inlined] Cart.cs:12") in (
        shop.export_folded("--lines").stacks)
    assert shop.export_folded("--event", "alloc").total == 27 * MS


def test_folded_counts_timer_samples_at_the_nominal_rate():
    recording = described(*(sample(f"F{n}()", weight=4_400_000) for n in range(100)))
    assert recording.folded.total == 440
    assert set(recording.folded.stacks.values()) == {4, 5}


def test_folded_names_cannot_split_a_line():
    text = clrlens("export", described(sample("a;b\nc 9", "d")).path, "--format", "folded").stdout
    assert Folded.parse(text).stacks == {("a:b\ufffdc 9", "d"): 1}


def pprof(path, *options):
    # An older Go has the tool ready; a newer one builds it into this cache, once.
    cache = Path(tempfile.gettempdir()) / f"clrlens-go-{os.getuid()}"
    result = run("go", "tool", "pprof", "-symbolize=none", *options, path,
                 env={"GOCACHE": cache, "PPROF_TMPDIR": "."})
    assert result.stderr == ""
    return result.stdout


def pprof_costs(path, unit):
    table = pprof(path, "-top", "-nodefraction=0", "-nodecount=100000", f"-unit={unit}")
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$", table, re.M)
    return {name: (int(own), int(total)) for own, total, name in rows}


@pytest.mark.parametrize("event", EVENTS)
def test_pprof(shop, event):
    unit = {"alloc": "B", "exceptions": "count"}.get(event, "ns")
    found = pprof_costs(export(shop, "pprof", "--event", event), unit)
    assert "Price() (inline)" in found
    assert {bare(name): cost for name, cost in found.items()} == costs(shop, "--event", event)


def test_pprof_has_lines_and_threads(shop):
    path = export(shop, "pprof")
    assert "/src/Cart.cs:12" in pprof(path, "-top", "-lines")
    assert "nodes accounting for 4ms" in pprof(path, "-top", "-tagfocus=thread=worker")


def test_pprof_of_a_real_program(real):
    own = Counter()
    for name, (weight, _) in pprof_costs(export(real, "pprof"), "ns").items():
        own[bare(name)] += weight
    assert own == Counter({name: cost[0] for name, cost in costs(real).items()})


def speedscope_stacks(path):
    schema = npm_package("speedscope", "1.25.0") / "dist/release/file-format-schema.json"
    document = json.loads(path.read_text())
    jsonschema.validate(document, json.loads(schema.read_text()))
    stacks = Counter()
    for profile in document["profiles"]:
        assert profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(document["shared"]["frames"][i]["name"] for i in stack)] += weight
    return stacks


@pytest.mark.parametrize("event", EVENTS)
def test_speedscope(shop, event):
    scale = MS if event == "cpu" else 1
    assert speedscope_stacks(export(shop, "speedscope", "--event", event)) == {
        stack: n * scale for stack, n in shop.export_folded("--event", event).stacks.items()}


def test_speedscope_of_a_real_program(real):
    assert speedscope_stacks(export(real, "speedscope")).total() == real.report()["total"]


@pytest.fixture
def firefox():
    """Loads a file in the Firefox Profiler's own client, and gives a way to ask it questions."""
    program = npm_package("@firefox-devtools/profiler-cli", "0.10.0") / "dist/profiler-cli.js"
    # The folder holds a socket, whose path must be short.
    with tempfile.TemporaryDirectory() as sessions:
        def client(*words, **how):
            return run("node", program, *words, env={"PROFILER_CLI_SESSION_DIR": sessions}, **how)

        def load(path):
            # The client waits half a second for its daemon, which on a busy machine starts later.
            result = client("load", path, "--session", "test", status=None)
            if result.returncode:
                assert "did not become ready" in result.stderr, result.stderr
                wait_until(lambda: not client("status", "--session", "test",
                                              status=None).returncode, "the profile to load")
            return lambda *words: json.loads(client(*words, "--session", "test", "--json").stdout)

        try:
            yield load
        finally:
            client("stop", "--all")


def firefox_costs(ask):
    own, total = Counter(), Counter()
    # One at a time, since the viewer drops the weights of threads that it merges.
    for thread in ask("thread", "list")["threads"]:
        for function in ask("thread", "functions", "--thread", thread["threadHandle"],
                            "--limit", "9999")["functions"]:
            own[function["name"]] += function["selfSamples"]
            total[function["name"]] += function["totalSamples"]
    return {name: (own[name], total[name]) for name in total}


@pytest.mark.parametrize("event", ["cpu", "wall", "alloc"])  # one for each type of weight
def test_firefox(shop, firefox, event):
    scale = 1 if event == "alloc" else MS
    assert firefox_costs(firefox(export(shop, "firefox", "--event", event))) == costs(
        shop, "--event", event, scale=scale)


def test_firefox_of_a_real_program(real, firefox):
    ask = firefox(export(real, "firefox"))
    found = firefox_costs(ask)
    assert sum(own for own, _ in found.values()) == real.folded.total
    assert "Work.Spin(double)" in found
    assert "JIT" in json.dumps(ask("thread", "markers"))


def test_firefox_has_modules_files_and_pauses(firefox):
    ask = firefox(export(described(
        row("module", name="Unused.dll"), row("module", name="Shop.dll"),
        row("function", name="Price()", file="/src/Cart.cs", line=12),
        sample("Main()", "Price()", repeat=3),
        row("gc", time=MS, duration=MS, generation=1, reason="induced")), "firefox"))
    price = next(function for function in ask("thread", "functions")["functions"]
                 if function["name"] == "Price()")
    assert price["library"] == "Shop.dll"
    lines = json.dumps(ask("function", "annotate", price["functionHandle"]))
    assert "/src/Cart.cs" in lines and '"lineNumber": 12' in lines
    assert "generation 1, induced" in json.dumps(ask("thread", "markers"))


def test_firefox_has_the_compilations_of_a_thread_with_no_samples(firefox):
    ask = firefox(export(described(
        sample("Main()", tid=1, repeat=3), row("thread", tid=2),
        row("jit", function="Price()", time=MS, duration=MS)), "firefox"))
    ask("thread", "select", "t-1")
    assert "Price()" in json.dumps(ask("thread", "markers", "--list"))


@pytest.mark.parametrize("event, time", [("wall", 200 * MS), ("locks", 800 * MS)])
def test_firefox_spreads_a_wait_over_its_time(firefox, event, time):
    ask = firefox(export(described(
        row("info", duration=1000 * MS),
        sample("Wait()", event=event, time=time, weight=600 * MS)), "firefox"))
    assert firefox_costs(ask) == {"Wait()": (600, 600)}
    ask("zoom", "push", "100ms,300ms")  # from the first sample
    assert firefox_costs(ask)["Wait()"][0] == pytest.approx(200, abs=1)


def test_firefox_threads_share_their_tables():
    def size(threads):
        recording = described(row("random", samples=5000, functions=500, threads=threads))
        return export(recording, "firefox").stat().st_size

    assert size(50) < 1.2 * size(1)


def test_a_failed_export_leaves_the_earlier_file_whole():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    recording = described(row("random", samples=300))
    Path("out").write_text("earlier")
    for form in ("folded", "pprof", "speedscope", "firefox"):
        result = clrlens("export", recording.path, "--format", form, "-o", "out", status=1,
                         preexec_fn=limit_file_size)
        assert "cannot write" in result.stderr and "File too large" in result.stderr
        assert Path("out").read_text() == "earlier"
    assert sorted(os.listdir()) == ["described.clens", "out"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_export_leaves_no_file(shop, number):
    def signal_at_first_write():
        signal.signal(number, signal.SIG_DFL)
        folder = os.open(".", os.O_RDONLY)
        os.set_inheritable(folder, True)
        fcntl.fcntl(folder, fcntl.F_SETSIG, number)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY)

    clrlens("export", shop.path, "-o", "out.html", status=-number, close_fds=False,
            preexec_fn=signal_at_first_write)
    assert os.listdir() == ["described.clens"]


def test_the_recording_is_never_the_output(shop):
    before = shop.path.read_bytes()
    os.symlink(shop.path, "link")
    for command in (["export", shop.path, "--format", "folded"], ["diff", shop.path, shop.path]):
        assert "being read" in clrlens(*command, "-o", "link", status=1).stderr
    with shop.path.open() as redirected:
        assert "being read" in clrlens("export", "-", "--format", "folded", "-o", "link",
                                       stdin=redirected, status=1).stderr
    assert shop.path.read_bytes() == before


@pytest.mark.parametrize("path, number", [("/dev/stdout", 1), ("/dev/stderr", 2)])
def test_a_log_behind_a_standard_stream_is_kept(shop, path, number):
    run("bash", "-c", f'{{ echo before >&{number}; "$0" export "$1" --format folded -o {path}; '
        f'echo after >&{number}; }} {number}> log', CLRLENS, shop.path)
    folded = clrlens("export", shop.path, "--format", "folded").stdout
    assert Path("log").read_text() == f"before\n{folded}after\n"


@pytest.mark.parametrize("command", ["report {}", "export {} --format folded", "diff {} $1"])
def test_a_recording_may_come_through_a_pipe(command):
    recording = described(row("random", samples=5000))  # more than a pipe holds

    def output(before, path):
        line = f'{before} "$0" {command.format(path)}'
        return run("bash", "-c", line, CLRLENS, recording.path).stdout

    expected = output("", "$1")
    assert "Method" in expected
    for before, path in [("", "<(cat $1)"), ("cat $1 |", "/dev/stdin"), ("cat $1 |", "-"),
                         ("mkfifo fifo; cat $1 > fifo &", "fifo")]:
        assert output(before, path) == expected


def test_a_pipe_of_anything_else_is_refused_at_once():
    for writer, words in [("yes", "standard input is neither"), ("true", "is empty")]:
        assert words in run("bash", "-c", f'{writer} | "$0" report -', CLRLENS, status=1).stderr


def test_output_names(shop):
    for expected in ("described.pb.gz", "described-2.pb.gz"):
        assert expected in clrlens("export", shop.path, "--format", "pprof").stderr
        assert Path(expected).exists()
    with shop.path.open() as redirected:
        assert "recording.html" in clrlens("export", "-", stdin=redirected).stderr
    clrlens("export", shop.path, "-o", "a.speedscope.json")
    assert "speedscope" in json.loads(Path("a.speedscope.json").read_text())["$schema"]
    clrlens("export", shop.path, "-o", "back\\slash.folded")
    assert Path("back\\slash.folded").exists()
    assert "give --format" in clrlens("export", shop.path, "-o", "a.json", status=2).stderr
