"""--wall, --alloc, --locks and --exceptions, against what the program measures of itself."""

import contextlib
import time
from pathlib import Path

import pytest

from harness import CLRLENS, LATEST, Folded, Recording, clrlens, record, wait_until
from harness.service import attached, measured_program, private_memory, stage
from harness.subjects import subject

OUTPUT = Path("a.clens")
EVERY_EVENT = ["--wall", "--alloc", "--locks", "--exceptions"]


@contextlib.contextmanager
def recorded(way, runtime, *options, output=OUTPUT):
    command = runtime.command(measured_program())
    if way == "launch":
        with stage([CLRLENS, "record", "-o", output, *options, "--", *command]) as target:
            yield target
    else:
        with stage(command) as target, attached(target.pid, "-o", output, *options):
            yield target


def check_shares(folded, truth):
    found = {name: folded.through(f"Measured.{name}()").total for name in truth}
    print({name: round(100 * (found[name] / sum(found.values())
                              - truth[name] / sum(truth.values())), 1) for name in truth})
    assert sum(found.values()) == pytest.approx(sum(truth.values()), rel=0.15)
    for name, amount in truth.items():
        assert found[name] / sum(found.values()) == pytest.approx(
            amount / sum(truth.values()), abs=0.05), name


@pytest.mark.parametrize("way, clock", [("launch", "perf"), ("attach", "timer")])
def test_every_event_together(runtime, way, clock):
    with recorded(way, runtime, "--clock", clock, *EVERY_EVENT) as target:
        waits, allocations, locks, exceptions, collections = map(
            target.play, ["Wait", "Allocate", "Lock", "Throw 6000", "Collect"])
    recording = Recording(OUTPUT)

    wall = recording.export_folded("--event", "wall")
    assert waits.pop("failed calls") == 0
    check_shares(wall, waits)
    assert wall.through("Measured.Polls()").share("Measured.Main()") > 0.99

    alloc = recording.export_folded("--event", "alloc")
    check_shares(alloc, allocations)
    for site, kind in [("Orders", "Order"), ("Buffers", "byte[]"), ("Tables", "long[]")]:
        there = alloc.through(f"Measured.{site}()")
        assert there.leaf(kind).total > 0.99 * there.total

    check_shares(recording.export_folded("--event", "locks"), locks)

    thrown = recording.export_folded("--event", "exceptions")
    assert thrown.total == 6000
    assert exceptions == {
        "Refused": thrown.through("Measured.Refuses()", "Measured.Refused").total,
        "NullReferenceException":
            thrown.through("Measured.Dereferences()", "System.NullReferenceException").total}

    assert collections["background"] > 0
    pauses = recording.report("--view", "runtime", "--top", 100000)["gc_pauses"]
    assert {(0, "small allocation"), (2, "large allocation"), (1, "induced")} <= {
        (pause["generation"], pause["reason"]) for pause in pauses}


def test_counting_exceptions_hands_no_handler_the_wrong_object(runtime):
    recording = record(runtime.command(subject("MovingExceptions"), 400), *EVERY_EVENT)
    assert recording.stdout == "0 handlers saw another object\n"
    assert recording.export_folded("--event", "exceptions").leaf("System.FormatException").total


def test_events_reach_every_export():
    with recorded("attach", LATEST, *EVERY_EVENT) as target:
        for scene in ["Lock", "Throw 100", "Collect"]:
            target.play(scene)
    for event, name in [("wall", "Contend"), ("alloc", "Collect"), ("locks", "TakesLedger"),
                        ("exceptions", "Refuses")]:
        for view in ["functions", "tree", "lines"]:
            assert "Measured" in clrlens("report", OUTPUT, "--view", view, "--event", event).stdout
        for kind in ["speedscope", "firefox"]:
            assert name in clrlens("export", OUTPUT, "--format", kind, "--event", event, "-o",
                                   "-").stdout
        for kind in ["pprof", "html"]:
            clrlens("export", OUTPUT, "--format", kind, "--event", event, "-o", kind)


@pytest.mark.parametrize("way", ["launch", "attach"])
def test_thread_pool_starvation_needs_no_option(runtime, way):
    with recorded(way, runtime) as target:
        target.play("Collect")
        # A program that clrlens starts is followed from its first second on.
        wait_until(lambda: target.play("Listened")["listened"], "the event session")
        target.play("Starve")
    assert "starvation caused" in clrlens("report", OUTPUT, "--view", "runtime").stdout


def test_idle_threads_are_counted_but_never_woken(clock):
    def switches(pid):
        return {task.name: (task / "status").read_text().split("voluntary_ctxt_switches", 1)[1]
                for task in Path(f"/proc/{pid}/task").iterdir()
                if (task / "stat").read_text().split()[1:3] == ["(Idler)", "S"]}

    with recorded("attach", LATEST, "--wall", "--clock", clock) as target:
        target.play("Idle 200")
        time.sleep(0.5)
        before = switches(target.pid)
        time.sleep(1)
        after = switches(target.pid)
    assert len(before) > 190 and sum(before[tid] == after[tid] for tid in before) > 190
    recording = Recording(OUTPUT)
    threads = recording.report("--view", "threads", "--event", "wall", "--top", 1000)["threads"]
    assert sum(thread["name"] == "Idler" and thread["total"] > 1e9 for thread in threads) == 200
    # Their lambda has no frame once it is optimized, as it ends in a tail call.
    idle = recording.export_folded("--event", "wall", "--thread", "Idler")
    assert idle.through("System.Threading.Thread.Sleep(*").total > 200e9


@pytest.mark.parametrize("way, clock", [("launch", "timer"), ("attach", "perf")])
def test_rolling_files_stand_alone_and_lose_nothing(way, clock):
    with recorded(way, LATEST, "--every", "300ms", "--clock", clock, *EVERY_EVENT,
                  output="files") as target:
        for _ in range(3):
            target.play("Compute")
            target.play("Throw 1000")
            time.sleep(0.4)
    recordings = [Recording(path) for path in Path("files").iterdir()]
    assert len(recordings) >= 4
    hot = thrown = 0
    for recording in recordings:
        report = recording.report("--view", "threads", "--event", "wall")
        assert report["complete"] and report["program"] == "Measured"
        assert all(thread["total"] <= report["duration"] for thread in report["threads"])
        cpu, exceptions = (Folded.parse(clrlens(
            "export", recording.path, "--format", "folded", "--event", event, "-o", "-",
            status=None).stdout) for event in ["cpu", "exceptions"])  # a file may have none
        hot += cpu.through("Work.Repeat(*", "Measured.Hot()").total
        thrown += exceptions.total
    assert thrown == 3000 and hot > 100


def test_rolling_keeps_to_its_cap_and_forgets_freed_code():
    Path("files").mkdir()
    Path("files/Measured-earlier.clens").write_text("not this run's")
    with (stage(LATEST.command(measured_program())) as target,
          attached(target.pid, "-o", "files", "--every", "200ms", "--keep", 1,
                   env={"ASAN_OPTIONS": "quarantine_size_mb=1"}) as recorder):
        memory, seen = [], set()
        for _ in range(16):
            target.play("Generate 2000")
            time.sleep(0.25)
            memory.append(private_memory(recorder.pid))
            seen |= set(Path("files").iterdir())
    kept = set(Path("files").iterdir())
    assert sum(path.stat().st_size for path in kept) <= 1 << 20
    assert seen - kept and Path("files/Measured-earlier.clens") in kept
    # Keeping the last 8 rounds' names and code would take over 20 MB.
    assert min(memory[-4:]) < max(memory[:8]) + 5e6


def test_open_writes_a_new_page_and_shows_it():
    Path("a.html").write_text("mine")
    Path("browser").write_text('#!/bin/sh\necho "$1" > draft; mv draft shown\n')
    Path("browser").chmod(0o755)
    clrlens("record", "-o", OUTPUT, "--open", "--", *LATEST.command(measured_program()), input="",
            env={"BROWSER": Path("browser").absolute()})
    wait_until(Path("shown").exists, "the browser")
    assert Path("shown").read_text() == f"{Path('a-2.html').absolute()}\n"
    assert Path("a.html").read_text() == "mine"
