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


def test_libraries_that_take_turns_at_one_address(clock):
    first, second = native_library(), native_library("native.cpp", "-Dphysics=optical")

    recording = record(LATEST.command(subject("Churn"), "swap", first, second), clock=clock)

    assert int(recording.stdout.split()[0]) > 20, "the two seldom shared an address"
    for user, own, other in (("Churn.UseFirst(*", "physics::*", "optical::*"),
                             ("Churn.UseSecond(*", "optical::*", "physics::*")):
        assert recording.folded.through(user).through(own).total > 200
        assert not recording.folded.through(user).through(other).stacks
