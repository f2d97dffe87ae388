"""Threads, libraries and assemblies that come and go."""

import pytest

from harness import LATEST, record
from harness.subjects import native_library, subject


@pytest.mark.parametrize("scene", ["between-ticks", "native"])
def test_threads_that_no_timer_finds_are_in_the_total(scene, runtime):
    recording = record(runtime.command(subject("Churn"), scene, native_library()), clock="timer")

    assert recording.folded.total == pytest.approx(float(recording.stdout), rel=0.12)
    assert recording.folded.through("[not sampled]").total > 100


def test_following_threads_stays_cheap_in_a_crowd():
    recording = record(LATEST.command(subject("Churn"), "crowd"), clock="timer")

    agents_share, cpu_time = map(float, recording.stdout.split())
    assert agents_share < 0.015
    assert recording.folded.total == pytest.approx(cpu_time, rel=0.25)
