"""A program that switches threads so often that perf events would slow it."""

import os
from pathlib import Path

import pytest

from harness import LATEST, record
from harness.subjects import subject, unnamed

KERNEL_MAY_BE_SAMPLED = (os.geteuid() == 0 or
                         int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2)
NOTE = "CPU timers took over"


def switching(seconds):
    # On one processor each turn is a switch, and the threads never idle.
    processor = min(os.sched_getaffinity(0))
    return ["taskset", "-c", processor, *LATEST.command(subject("Switching"), seconds)]


def test_timers_take_over_and_no_time_is_lost_or_counted_twice():
    recording = record(switching(40))

    has_timers, cpu_time = recording.stdout.split()
    assert has_timers == "True"
    assert (NOTE in recording.stderr) == KERNEL_MAY_BE_SAMPLED
    for name in ("Switching.Afterwards()", "Switching.InChild()"):
        assert recording.folded.through(name).total == pytest.approx(400, rel=0.15)
    child = 400 + 50  # with its start
    assert recording.folded.total == pytest.approx(float(cpu_time) + child, rel=0.15)
    assert unnamed(recording.folded).total < 0.01 * recording.folded.total


def test_perf_events_stay_when_they_were_asked_for():
    recording = record(switching(3), clock="perf")

    assert recording.stdout.split()[0] == "False"
    assert NOTE not in recording.stderr


def test_a_native_process_that_follows_is_still_in_the_total():
    spin = "import time\nwhile time.process_time() < 1: pass"
    recording = record(["sh", "-c", '"$@" && python3 -c "$0"', spin, *switching(40)])

    missed = recording.folded.through("[not sampled]").total
    assert (missed > 800) == KERNEL_MAY_BE_SAMPLED  # else timers ran from the start
