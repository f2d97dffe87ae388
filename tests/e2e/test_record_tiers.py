"""The tier of a method's code, which the profiling interface does not tell."""

import collections
import re
import struct
from pathlib import Path

import pytest

from harness import compile_csharp, record
from harness.agent_records import CODE, HEADER, capture_records, of_type
from harness.subjects import native_library, other_profiler, subject

UNOPTIMIZED, AS_DECLARED = 1, 3  # enum wire_tier
JITTED = 8
DISABLE_OPTIMIZATIONS = "-DEXTRA_EVENTS=0x400000"
EVENT_TIERS = [None, "minimal", "full", "0", "1", "OSR", "0 instrumented", "1 instrumented"]
NO_PROMOTION = {"DOTNET_TC_BackgroundWorkerTimeoutMs": "FFFF",
                "DOTNET_TC_CallCountingDelayMs": "FFFF"}

METHODS = 200
HOST = """using System.Runtime.CompilerServices;
static class Host {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Slow(long x) => (x * 31 + 7) / (x | 3) % 1009;
    static void Main(string[] args) {
        var context = new System.Runtime.Loader.AssemblyLoadContext(null, isCollectible: true);
        foreach (var method in context.LoadFromAssemblyPath(args[0]).GetType("Many").GetMethods())
            if (method.IsStatic) RuntimeHelpers.PrepareMethod(method.MethodHandle);
        for (int i = 0; i < 30_000_000; i++) Slow(i);
    }
}"""
HUGE = """using System.Runtime.CompilerServices;
static class Huge {
    static int total;
    [ModuleInitializer, MethodImpl(MethodImplOptions.AggressiveOptimization)]
    internal static void TooLargeToOptimize() { %s }
}""" % ("total += 3;" * 6000)


def test_collectible_code_does_not_make_tier_0_look_optimized(runtime, tmp_path):
    methods = "".join(f"public static int M{n}(int x) => x * {n};" for n in range(METHODS))
    (tmp_path / "Many.cs").write_text(f"public static class Many {{ {methods} }}")
    (tmp_path / "Host.cs").write_text(HOST)
    command = runtime.command(compile_csharp(tmp_path / "Host.cs"),
                              compile_csharp(tmp_path / "Many.cs", library=True))

    recording = record(command, env=NO_PROMOTION)

    [slow] = [row for row in recording.report()["functions"] if row["name"] == "Host.Slow(long)"]
    assert slow["kind"] == "tier 0"


def kinds(command, env):
    rows = record(command, env=env).report("--top", 1000)["functions"]
    return {row["name"]: row["kind"] for row in rows if row["name"].startswith("Tiers.")}


def test_code_that_looks_like_another_tier(runtime):
    found = kinds(runtime.command(subject("Tiers"), "spin"), NO_PROMOTION)

    assert found["Tiers.Plain()"] == found["Tiers.Forbidden()"] == "tier 0"
    assert found["Tiers.Eager()"] == "optimized"


@pytest.mark.parametrize("options, env, kind", [
    ({}, {"DOTNET_TieredCompilation": 0}, "optimized"),
    ({}, {"DOTNET_JITMinOpts": 1}, "tier 0"),
    ({"optimize": False}, {}, "tier 0")])
def test_code_without_tiers(runtime, options, env, kind):
    found = kinds(runtime.command(subject("Tiers", **options), "spin"), env)

    assert found["Tiers.Plain()"] == found["Tiers.Eager()"] == kind
    assert found["Tiers.Forbidden()"] == "tier 0"


def test_another_profiler_turns_optimization_off(runtime):
    monitor = native_library("other_profiler.c", DISABLE_OPTIMIZATIONS)

    found = kinds(runtime.command(subject("Tiers"), "spin"), other_profiler(monitor))

    assert found["Tiers.Plain()"] == found["Tiers.Eager()"] == "tier 0"


def compare_with_events(command, env):
    """Counts the pairs of the agent's tier for a body and that in its MethodLoadVerbose event."""
    records = capture_records(command, env={
        "DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": "jit.nettrace",
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x10:5",
        "DOTNET_EventPipeRundown": 0, **env})
    # The function, its module, its code's start and size, its token, and the flags.
    payloads = re.finditer(rb"(?s)(?=(.{6}\0\0).{6}\0\0(.{6}\0\0...\0)...\x06(..)\0\0)",
                           Path("jit.nettrace").read_bytes())
    flags = {found[1] + found[2]: struct.unpack("<H", found[3])[0] for found in payloads}
    tiers = {key: EVENT_TIERS[value >> 7 & 7] for key, value in flags.items() if value & JITTED}
    ours = {each[HEADER.size:][:20]: each[HEADER.size + 20] for each in of_type(records, CODE)}
    return collections.Counter((ours.get(key), tier) for key, tier in tiers.items() if tier)


def test_every_body_has_the_tier_of_the_runtimes_own_event(runtime, tmp_path):
    (tmp_path / "Huge.cs").write_text(HUGE)
    program = compile_csharp("record/Tiers.cs", "Work.cs", tmp_path / "Huge.cs")

    pairs = compare_with_events(runtime.command(program, "many"),
                                {"DOTNET_TC_CallCountingDelayMs": 0})

    assert pairs.total() > 200
    sure = {(UNOPTIMIZED, "0"), (UNOPTIMIZED, "0 instrumented"), (UNOPTIMIZED, "minimal"),
            (AS_DECLARED, "OSR"), (AS_DECLARED, "full")}
    assert set(pairs) - {(AS_DECLARED, "1"), (AS_DECLARED, "1 instrumented")} == sure
