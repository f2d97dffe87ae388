"""A program that has the runtime compile ahead, which a profiler's JIT callbacks would turn off."""

import json

import pytest

from harness import clrlens, compile_csharp, record, run
from harness.subjects import unnamed

ANY_PROCESSOR_COUNT = {"DOTNET_MultiCoreJitMinNumCpus": 1}


@pytest.mark.parametrize("clock, way", [("perf", "context"), ("timer", "wrapper"),
                                        ("timer", "after-failures")])
def test_it_stays_on_and_its_code_has_names(runtime, clock, way, tmp_path):
    command = runtime.command(compile_csharp("record/CompilesAhead.cs"), tmp_path, way)
    assert run(*command, env=ANY_PROCESSOR_COUNT).stdout == "compiled on demand\n"

    recording = record(command, clock=clock, env=ANY_PROCESSOR_COUNT)

    assert recording.stdout == "compiled ahead\n"
    names = {row["name"] for row in recording.report("--top", 1000)["functions"]}
    wanted = ["CompilesAhead.CompiledAhead()", "CompilesAhead.CompiledAtExit()", "Emitted(object)"]
    assert set(wanted) <= names
    assert unnamed(recording.folded).total <= 0.01 * recording.folded.total
    images = json.loads(clrlens("images", recording.path, "--methods", "--format", "json").stdout)
    loads = [method["name"] for module in images["modules"] for method in module["methods"]]
    assert [loads.count(name) for name in wanted[:2]] == [1, 1]
