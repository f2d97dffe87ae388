"""Samples land where the time went, on real workloads and on programs that time themselves."""

import pytest

from harness import CLRLENS, Recording, compiler_workload, record, run, started
from harness.subjects import BUSY, puppet, rootless, share_errors, subject, unnamed


def assert_named_and_whole(folded):
    assert folded.total > 1000
    assert unnamed(folded).total <= folded.total * 0.001
    assert rootless(folded).total <= folded.total * 0.005


def test_csharp_compiler(clock, tmp_path):
    recording = record(compiler_workload(tmp_path), clock=clock)

    assert (tmp_path / "Generated.dll").exists()
    folded = recording.folded
    assert_named_and_whole(folded)
    assert folded.share("Microsoft.CodeAnalysis.CSharp.Binder.*") > 0.05
    # The recorder's own word that a stack is whole is checked against where threads do start.
    managed = folded.through("Microsoft.CodeAnalysis.*")
    starts = {"System.Threading.Thread.StartCallback", "System.GC.RunFinalizers",
              "Microsoft.CodeAnalysis.CSharp.CommandLine.Program.Main"}
    cut = managed.where(lambda stack: not any(f.split("(")[0] in starts for f in stack))
    assert cut.total <= managed.total * 0.005
    assert not [frame for frame in folded.frames if ".dll+0x" in frame or "!0x06" in frame]


def test_web_service_under_load(runtime, clock, tmp_path):
    command = runtime.command(subject("WebShop", aspnet=True))
    with started(CLRLENS, "record", "-o", "web.clens", "--clock", clock, "--", *command) as server:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        served = 0
        while served < 20_000:
            load = run("wrk", "-t1", "-c16", "-d2s", "--timeout", "60s", f"{url}/orders/100").stdout
            assert "Non-2xx" not in load and "Socket errors" not in load
            served += int(load.split(" requests in ")[0].split()[-1])
        server.communicate()
    assert server.returncode == 0

    folded = Recording(tmp_path / "web.clens").folded
    assert_named_and_whole(folded)
    assert folded.share("Microsoft.AspNetCore.Server.Kestrel.*") > 0.05
    assert folded.share("WebShop.ListOrders(*") > 0.02


def test_shares_agree_with_the_programs_own_clock(runtime, clock):
    errors = share_errors(record(runtime.command(subject("SelfTimed"), 2000), clock=clock))

    assert len(errors) == 5
    assert errors == pytest.approx(dict.fromkeys(errors, 0), abs=2)


def test_a_long_copy_is_not_blamed_on_the_gc_poll_after_it(runtime, clock):
    recording = record(puppet("copy=500", runtime=runtime), clock=clock)

    copying = recording.folded.through("Puppet.Copy(double)")
    in_libc = [f["name"] for f in recording.report()["functions"] if "libc.so" in f["module"]]
    assert copying.where(lambda stack: set(stack[stack.index("Puppet.Copy(double)"):])
                         & set(in_libc)).total > copying.total * 0.9
    assert copying.where(lambda stack: "Poll" in stack[-1]).total < copying.total * 0.01


def test_idle_threads_add_nothing_to_the_operating_systems_total(clock):
    recording = record(puppet("idle=50", "busy=600", "cpu"), clock=clock)

    # One sample a millisecond. The time before the agent loads may be missing.
    assert recording.folded.total == pytest.approx(float(recording.stdout), rel=0.1)
    assert recording.folded.through("System.Threading.Thread.Sleep(*").total < 20


@pytest.mark.parametrize("rate", [100, 4000])
def test_weights_follow_the_rate(rate, clock):
    recording = record(puppet("busy=500"), "--rate", rate, clock=clock)

    assert recording.folded.through(BUSY).total == pytest.approx(rate / 2, rel=0.1)


def test_tiny_tasks_cost_nothing_each(clock):
    recording = record(puppet("tasks=3000000"), clock=clock)

    assert recording.folded.share("System.Threading.*") > 0.5
    assert recording.path.stat().st_size < 100_000 + 50 * recording.folded.total
    assert "dropped" not in recording.stderr
