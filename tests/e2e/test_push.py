"""Pushing to a stand-in for Pyroscope: what arrives, and what happens when it cannot."""

import base64
import contextlib
import ctypes
import re
import resource
import signal
import socket
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import (CLRLENS, LATEST, Recording, clrlens, compile_csharp, started, tool,
                     wait_until)
from harness.described import MS, described, row, sample
from harness.subjects import BUSY, ask, puppet
from harness.tls import secure, self_signed
from pyroscope import PATH, Pyroscope
from test_export import pprof_costs

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
SECRET = "s3cr3t:/ word"
BASIC = {"PYROSCOPE_BASIC_AUTH_USER": "1234", "PYROSCOPE_BASIC_AUTH_PASSWORD": SECRET}
ENCODED = base64.b64encode(f"1234:{SECRET}".encode()).decode()


@pytest.fixture
def down(monkeypatch):
    for name in ("BASIC_AUTH_USER", "BASIC_AUTH_PASSWORD", "AUTH_TOKEN", "TENANT_ID"):
        monkeypatch.delenv(f"PYROSCOPE_{name}", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    server = Pyroscope()
    yield server
    server.stop()
    assert server.faults == []


@pytest.fixture
def server(down):
    return down.start()


def recent(*rows, number=0):
    start = time.time_ns() - (100 - number) * 1000 * MS
    return described(row("info", start=start), *(rows or [sample(f"Interval{number}()")]),
                     path=f"{number}.clens").path


class Pusher:
    def __init__(self, process):
        self.process = process

    def submit(self, *paths):
        for path in paths:
            print(path, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "spooled\n"

    def finish(self):
        counts, self.notes = self.process.communicate(timeout=240)
        assert self.process.returncode == 0
        words = counts.split()
        return {name: int(count) for name, count in zip(words[::2], words[1::2]) if count != "0"}


@contextlib.contextmanager
def pushing(url, spool=1 << 25, patience=200_000, **how):
    with started(tool("push_recordings"), url, spool, patience, **how) as process:
        yield Pusher(process)


def push(url, *paths, **how):
    with pushing(url, **how) as pusher:
        pusher.submit(*paths)
        return pusher.finish(), pusher.notes


def arrived(server):
    return [stack[0] for profile in server.profiles for stack in profile.values[CPU]]


def in_turn(*answers):
    left = list(answers)
    return lambda handler: left.pop(0) if left else None


def record_true(*options, **how):
    return clrlens("record", *options, "--", "touch", "ran", **how)


def test_each_event_arrives_as_its_profile_type(server):
    path = recent(row("thread", tid=1), row("thread", tid=2),
                  sample("Main()", "Café<T>()", tid=1, repeat=2),
                  sample("Main()", "Café<T>()", tid=2),
                  sample("Main()", "Sleep()", event="wall", weight=7 * MS),
                  sample("Main()", "byte[]", event="alloc", weight=4096),
                  sample("Main()", "Enter()", event="locks", weight=5 * MS, count=3),
                  sample("Main()", "IOException", event="exceptions", weight=9))
    assert push(server.url, path) == ({"sent": 1}, "")
    assert server.stored() == {
        CPU: {("Main()", "Café<T>()"): 3 * MS},
        "wall:wall:nanoseconds:wall:nanoseconds": {("Main()", "Sleep()"): 7 * MS},
        "memory:alloc_space:bytes:space:bytes": {("Main()", "byte[]"): 4096},
        "mutex:contentions:count:contentions:count": {("Main()", "Enter()"): 3},
        "mutex:delay:nanoseconds:contentions:count": {("Main()", "Enter()"): 5 * MS},
        "process_cpu:exception:count:cpu:nanoseconds": {("Main()", "IOException"): 9}}
    assert {profile.labels["__delta__"] for profile in server.profiles} == {"false"}
    Path("cpu.pb.gz").write_bytes(server.profiles[0].raw)
    assert pprof_costs("cpu.pb.gz", "ns") == {"Main()": (0, 3 * MS), "Café<T>()": (3 * MS, 3 * MS)}


@pytest.mark.parametrize("stacks, name", [(17_000, "F"), (3000, "F" * 1500)], ids=["many", "large"])
def test_a_profile_past_the_limits_arrives_whole_in_parts(server, stacks, name):
    weights = {("Main()", f"{name}{n}()"): n + 1 for n in range(stacks)}
    path = recent(*(sample(*stack, weight=weight) for stack, weight in weights.items()))
    assert push(server.url, path) == ({"sent": 1}, "")
    assert 1 < len(server.profiles) < 10 and server.stored() == {CPU: weights}


def test_a_part_lists_only_its_own_modules(server):
    scripts = [row("module", name=f"{n}.dll", path=f"/{'scripts/' * 120}{n}.dll")
               for n in range(2500)]
    assert push(server.url, recent(*scripts, sample("A()"), sample("B()"))) == ({"sent": 1}, "")
    assert len(server.profiles) == 1 and server.stored() == {CPU: {("A()",): MS, ("B()",): MS}}


def test_a_large_stack_starts_a_part_of_its_own(server):
    weights = {tuple(f"{letter * 16_000}{n}()" for n in range(50)): MS for letter in "AB"}
    assert push(server.url, recent(*(sample(*stack) for stack in weights))) == ({"sent": 1}, "")
    assert len(server.profiles) == 2 and server.stored() == {CPU: weights}


def test_a_part_costs_no_more_in_a_larger_profile(server):
    def cpu_time(*rows):
        path = recent(*rows)
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        assert push(server.url, path) == ({"sent": 1}, "")
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    server.interfere = lambda handler: (200,)
    # The callers' names alone fill a part.
    callers = [row("function", name=f"{'F' * 16_000}{n}()", as_=n) for n in range(70)]
    many_parts = [*callers, *(sample(*map(str, range(70)), f"Leaf{n}()") for n in range(50))]
    many_names = row("random", samples=1, functions=600_000)
    assert cpu_time(*many_parts, many_names) < 2 * (cpu_time(*many_parts) + cpu_time(many_names))
    assert len(server.requests) > 100


@pytest.mark.parametrize("suffix", ["/", "/team", "/team/", "/team" + PATH])
def test_the_address_may_have_a_path(server, suffix):
    server.prefix = "/team" if "team" in suffix else ""
    assert push(server.url + suffix, recent()) == ({"sent": 1}, "")


def test_profiles_wait_in_order_while_the_server_is_down(down):
    with pushing(down.url) as pusher:
        pusher.submit(*(recent(number=n) for n in range(3)))
        assert "cannot push, so profiles wait" in pusher.process.stderr.readline()
        down.start()
        wait_until(lambda: len(down.profiles) == 3, "the spool to drain")
        assert pusher.finish() == {"sent": 3}
    assert arrived(down) == ["Interval0()", "Interval1()", "Interval2()"]
    assert pusher.notes == "pushing again; profiles dropped so far: 0\n"


def test_a_full_spool_drops_the_oldest_and_counts_them(down):
    paths = [recent(number=n) for n in range(10)]
    with pushing(down.url, spool=sum(path.stat().st_size for path in paths[-3:])) as pusher:
        pusher.submit(paths[0])
        pusher.process.stderr.readline()
        pusher.submit(*paths[1:])
        down.start()
        wait_until(lambda: len(down.profiles) == 4, "the spool to drain")
        assert pusher.finish() == {"sent": 4, "dropped": 6}
    assert arrived(down) == [f"Interval{n}()" for n in (0, 7, 8, 9)]
    assert pusher.notes.count("the spool is full") == 1 and "dropped so far: 6" in pusher.notes


@pytest.mark.parametrize("as_date", [False, True], ids=["seconds", "date"])
def test_retry_after_is_obeyed(server, as_date):
    def throttle(handler):
        after = handler.date_time_string(time.time() + 3) if as_date else 2
        return len(server.requests) == 1 and (429, "rate limit exceeded", {"Retry-After": after})

    server.interfere = throttle
    counts, notes = push(server.url, recent())
    assert counts == {"sent": 1} and "HTTP status 429: rate limit exceeded" in notes
    assert server.requests[1][0] - server.requests[0][0] >= 1.9


def test_only_the_part_that_failed_is_sent_again(server):
    server.interfere = in_turn(None, (500,), (503,), (408,))
    counts, notes = push(server.url, recent(sample("A()"), sample("B()", event="wall")))
    assert counts == {"sent": 1} and len(server.requests) == 5 and len(server.profiles) == 2
    assert notes.count("profiles wait") == 1


@pytest.mark.parametrize("answer, words", [
    ((400, "max_label_names_per_series"), "400: max_label_names_per_series"),
    ((401,), "401: set PYROSCOPE_BASIC_AUTH_USER"),
    ((404,), "404: check that the address"),
    ((200, None, None, "<html>Welcome</html>"), "200: check that the address"),
    ((307, None, {"Location": "/elsewhere"}), "307: redirects are not followed")])
def test_a_refusal_is_reported_once_and_not_retried(server, answer, words):
    server.interfere = in_turn(answer, answer)
    counts, notes = push(server.url, *(recent(number=n) for n in range(3)))
    assert counts == {"refused": 2, "sent": 1} and len(server.requests) == 3
    assert len(notes.splitlines()) == 1 and f"refused a profile with HTTP status {words}" in notes


@pytest.mark.parametrize("env, header", [(BASIC, f"Basic {ENCODED}"),
                                         ({"PYROSCOPE_AUTH_TOKEN": "glc_1\r\n"}, "Bearer glc_1"),
                                         ({"PYROSCOPE_AUTH_TOKEN": ""}, None)])
def test_credentials_come_from_the_environment(server, env, header):
    assert push(server.url, recent(), env=env | {"PYROSCOPE_TENANT_ID": "team-a"})[0] == {"sent": 1}
    [(_, _, headers)] = server.requests
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == (header, "team-a")


@pytest.mark.parametrize("answer", [(401, SECRET), (400, f"bad {SECRET}"), (400, f"got {ENCODED}"),
                                    (502, None, None, f"<p>{ENCODED}")])
def test_credentials_that_the_server_repeats_are_not_shown(server, answer):
    server.interfere = in_turn(answer)
    _, notes = push(server.url, recent(), env=BASIC)
    assert f"status {answer[0]}" in notes and SECRET not in notes and ENCODED not in notes


def test_a_server_that_never_answers_holds_up_neither_the_recorder_nor_the_exit(server):
    released = threading.Event()
    server.interfere = lambda handler: released.wait() and (503,)
    with pushing(server.url, patience=200) as pusher:
        pusher.submit(recent())
        wait_until(lambda: server.requests, "the first request")
        pusher.submit(recent(number=1), recent(number=2))
        assert pusher.finish() == {"abandoned": 3}
    assert len(server.requests) == 1


def test_the_exit_does_not_wait_for_a_long_retry_after_or_a_server_that_is_down(down):
    assert push(down.url, recent(), recent(number=1), patience=10**7)[0] == {"abandoned": 2}
    down.start().interfere = in_turn((429, None, {"Retry-After": 3000}))
    assert push(down.url, recent(), patience=10**6)[0] == {"abandoned": 1}


def test_a_recording_that_cannot_be_read_is_counted(server):
    Path("bad.clens").write_text("text")
    counts, notes = push(server.url, "bad.clens", "missing.clens", recent())
    assert counts == {"dropped": 2, "sent": 1} and notes.count("cannot push a recording") == 2


def test_an_interval_without_samples_is_not_counted_as_pushed(down):
    assert push(down.url, recent(row("thread"))) == ({}, "")


def test_a_server_with_an_untrusted_certificate_gets_nothing(down):
    secure(down, self_signed(Path("tls")))
    counts, notes = push(down.start().url.replace("http", "https"), recent(), env=BASIC)
    assert counts == {"abandoned": 1} and "certificate" in notes and not down.requests


def test_record_pushes_what_it_saved_under_its_labels(server):
    odd = 'a "b", {c}=\\d\né'
    command = LATEST.command(compile_csharp("async/Awaits.cs"), "tasks")
    result = clrlens("record", "--push", server.url, "--label", f"odd={odd}",
                     "--label", "env=test", "--", *command, env=BASIC)
    assert "clrlens: pushed " in result.stderr
    assert server.profiles[0].labels == {
        "__name__": "process_cpu", "__delta__": "false", "service_name": "Awaits",
        "hostname": socket.gethostname(), "env": "test", "odd": odd}
    pushed, saved = Counter(), Counter()
    for stack, weight in server.stored()[CPU].items():
        pushed[stack[-1]] += weight
        assert "ThreadPoolWorkQueue.Dispatch()" not in ";".join(stack)
    for path in Path().glob("*.clens"):
        for function in Recording(path).report("--top", "0")["functions"]:
            saved[function["name"]] += function["self"]
        assert SECRET.encode() not in path.read_bytes()
    assert pushed["Awaits.Spin(int)"] == saved["Awaits.Spin(int)"] > 0
    assert pushed.total() == saved.total() and SECRET not in result.stderr


def test_each_interval_is_pushed_while_the_service_runs_and_after_an_outage(down):
    with started(CLRLENS, "record", "-q", "--every", "1s", "--push", down.url, "--service", "shop",
                 "--label", "hostname=web-1", "--", *puppet("obey")) as process:
        ask(process, "busy=200")
        assert "profiles wait" in process.stderr.readline()
        down.start()
        wait_until(lambda: ask(process, "busy=100") is not None and len(down.profiles) >= 3,
                   "three intervals")
        process.communicate(timeout=240)
    assert process.returncode == 0 and any(BUSY in stack for stack in down.stored()[CPU])
    for profile in down.profiles:
        assert (profile.labels["service_name"], profile.labels["hostname"]) == ("shop", "web-1")
    for earlier, later in zip(down.profiles, down.profiles[1:]):
        assert later.time >= earlier.time + earlier.duration - 10 * MS > earlier.time


def test_an_attached_recorder_pushes_every_event_until_it_is_interrupted(server):
    throws = "process_cpu:exception:count:cpu:nanoseconds"
    with started(*LATEST.command(compile_csharp("async/Awaits.cs"), "serve")) as service:
        ask(service, "recursion")
        with started(CLRLENS, "record", "--pid", service.pid, "--wall", "--alloc", "--locks",
                     "--exceptions", "--every", "300ms", "--push", server.url) as recorder:
            wait_until(lambda: server.profiles, "the first interval")
            for _ in range(4):
                ask(service, "trouble")
            recorder.send_signal(signal.SIGINT)
            _, notes = recorder.communicate(timeout=240)
    assert recorder.returncode == 0 and re.search(r"clrlens: pushed \d+ profiles\n$", notes)
    stored = server.stored()
    assert {kind.split(":")[1] for kind in stored} == {
        "cpu", "wall", "alloc_space", "contentions", "delay", "exception"}
    assert sum(count for stack, count in stored[throws].items() if "Awaits.Fail()" in stack) == 100
    assert {profile.labels["service_name"] for profile in server.profiles} == {"Awaits"}


def test_a_growing_file_is_not_read_back_at_each_save():
    closed_after_writing, closed_after_reading = 0x8, 0x10
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init(), "rb", buffering=0) as watch:
        libc.inotify_add_watch(watch.fileno(), b".", closed_after_writing | closed_after_reading)
        clrlens("record", "-q", "--every", "1h", "--", *puppet("busy=600"))
        events = watch.read(1 << 16)

    # Each event's mask lies 12 bytes before its name.
    assert [events[name.start() - 12] for name in re.finditer(rb"Puppet-", events)] == [
        closed_after_writing]


def test_a_lost_profile_is_reported_and_leaves_the_exit_code(down):
    result = clrlens("record", "-q", "--push", down.url, "--", *puppet("busy=50"))
    assert "still waiting at the end" in result.stderr and "pushed 0 of" in result.stderr


@pytest.mark.parametrize("options, words", [
    (["--label", "a"], "needs NAME=VALUE"),
    (["--label", "a.b=c"], "'a.b' is no label name"),
    (["--label", "1a=c"], "'1a' is no label name"),
    (["--label", "=c"], "'' is no label name"),
    (["--label", "__name__=c"], "the server reserves"),
    (["--label", "a="], "needs a value"),
    (["--label", "a=" + "v" * 2049], "1 to 2048 bytes"),
    (["--label", "a=\udcff"], "not UTF-8"),
    (["--service", "a", "--label", "service_name=b"], "given twice"),
    ([f"--label=l{n}=v" for n in range(25)], "more than 24 labels"),
    (["--spool", "0"], "--spool takes")])
def test_bad_options_are_refused_before_the_program_runs(server, options, words):
    assert words in record_true("--push", server.url, *options, status=2).stderr
    assert not list(Path().iterdir()) and not server.requests


@pytest.mark.parametrize("url, words", [("{host}", "such as http://"),
                                        ("ftp://{host}", "such as http://"),
                                        ("http://me:hunter2@{host}", "PYROSCOPE_BASIC_AUTH_USER"),
                                        ("http://{host}/?key=hunter2", "without ?")])
def test_a_bad_address_is_refused_and_not_repeated(server, url, words):
    message = record_true("--push", url.format(host=server.url.split("/")[-1]), status=2).stderr
    assert words in message and "hunter2" not in message and not server.requests


@pytest.mark.parametrize("env, words", [
    ({"PYROSCOPE_BASIC_AUTH_PASSWORD": SECRET}, "set both"),
    (BASIC | {"PYROSCOPE_AUTH_TOKEN": SECRET}, "not both"),
    ({"PYROSCOPE_AUTH_TOKEN": f"{SECRET}\nX: y"}, "PYROSCOPE_AUTH_TOKEN holds a control")])
def test_bad_credentials_are_refused_before_the_program_runs(server, env, words):
    message = record_true("--push", server.url, env=env, status=1).stderr
    assert words in message and SECRET not in message and not list(Path().iterdir())


def test_labels_need_a_server():
    assert "--label needs --push" in record_true("--label", "a=b", status=2).stderr
