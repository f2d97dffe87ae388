"""One verdict for each module's precompiled code, checked against the runtime's own log."""

import json
import re
from pathlib import Path

import pytest

from harness import LATEST, RUNTIMES, clrlens, compile_csharp, crossgen, record, run
from harness.dotnet import RID
from harness.subjects import native_library, other_profiler

RUN, CHURN = "ImagePlugin.Run(int)", "ImagePlugin.Churn(int)"
CORE = "System.Private.CoreLib.dll"
UNTIERED = {"DOTNET_TieredCompilation": 0}
LOGGED = {"DOTNET_ReadyToRunLogFile": "runtime-log"}
DISABLE_ALL_NGEN_IMAGES = 0x80000000


@pytest.fixture(scope="module")
def il_only():
    return compile_csharp("ImagePlugin.cs", library=True)


@pytest.fixture
def plugin(il_only, runtime):
    return crossgen(il_only, runtime)


def host(runtime, *loads):
    return runtime.command(compile_csharp("ImageHost.cs", "Work.cs"), *loads)


def images(recording, name=None):
    text = clrlens("images", recording.path, "--methods", "--format", "json").stdout
    return [row for row in json.loads(text)["modules"] if name in (None, row["name"])]


def outcomes(row):
    return {method["name"]: method["outcome"] for method in row["methods"]}


def runtime_log():
    [log] = Path().glob("runtime-log.*")
    return log.read_text()


def assert_refused(recording, words):
    """The plugin has one verdict with these words, and its methods went to the JIT."""
    [row] = images(recording, "ImagePlugin.dll")
    assert row["native_image"] == "refused"
    assert words in row["reason"] and row["remedy"]
    assert row["precompiled"] == 0 and row["rejected"] + row["compiled"] == 2
    assert row["jit_time"] > 0 and set(outcomes(row)) == {RUN, CHURN}
    assert recording.folded.through(CHURN).total > 0
    assert row["reason"] in clrlens("images", recording.path).stdout


def test_used_image(runtime, plugin):
    recording = record(host(runtime, "default", plugin), env=UNTIERED)
    [row] = images(recording, "ImagePlugin.dll")
    assert (row["native_image"], row["path"]) == ("used", str(plugin))
    assert (row["size"], row["target"]) == (plugin.path.stat().st_size, RID)
    assert row["format_version"].split(".")[0] == {8: "9", 10: "16", 11: "26"}[runtime.major]
    assert outcomes(row) == {RUN: "precompiled", CHURN: "precompiled"}
    assert (row["precompiled"], row["rejected"], row["compiled"], row["jit_time"]) == (2, 0, 0, 0)


def test_recording_drops_no_image(runtime, plugin, clock):
    command = host(runtime, "default", plugin)
    compiled_alone = int(run(*command, env=UNTIERED | LOGGED).stdout)
    accepted = set(re.findall(r'initialized successfully: "(.*)"', runtime_log()))
    recording = record(command, clock=clock, env=UNTIERED)
    assert int(recording.stdout) == compiled_alone
    rows = images(recording)
    assert {row["path"] for row in rows if row["native_image"] == "used"} == accepted
    assert len({row["path"] for row in rows}) == len(rows)


def test_of_two_copies_each_has_its_own_verdict(runtime, plugin, tmp_path):
    first, second = plugin.copy_to(tmp_path / "first"), plugin.copy_to(tmp_path / "second")
    recording = record(host(runtime, "collectible", first, "default", second), env=UNTIERED)
    assert {row["path"]: (row["native_image"], row["precompiled"])
            for row in images(recording, "ImagePlugin.dll")} == {
        str(first): ("refused", 0), str(second): ("used", 2)}


def test_no_native_images_turns_them_all_off(runtime, plugin):
    recording = record(host(runtime, "default", plugin), "--no-native-images", env=UNTIERED)
    assert_refused(recording, "--no-native-images")
    rows = images(recording)
    assert not any(row["native_image"] == "used" or row["precompiled"] for row in rows)
    assert "precompiled" not in {row["kind"] for row in recording.report()["functions"]}
    assert images(recording, CORE)[0]["compiled"] > 100


def test_il_only_assembly_has_none(runtime, il_only):
    [row] = images(record(host(runtime, "default", il_only), env=UNTIERED | LOGGED),
                   "ImagePlugin.dll")
    assert f'header not found: "{il_only}"' in runtime_log()
    assert (row["native_image"], row["compiled"]) == ("none", 2)
    assert "only IL" in row["reason"] and "PublishReadyToRun" in row["remedy"]


@pytest.mark.parametrize("way, env, words, logged", [
    ("default", {"DOTNET_ReadyToRun": 0}, "DOTNET_ReadyToRun=0", None),
    ("collectible", {}, "collectible", "collectible module"),
    ("bytes", {}, "from bytes", None),
    ("default", {"DOTNET_ReadyToRunExcludeList": "Other;ImagePlugin"}, "ExcludeList",
     "module on exclusion list"),
], ids=["turned off", "collectible", "bytes", "excluded"])
def test_refusal(runtime, plugin, way, env, words, logged):
    assert_refused(record(host(runtime, way, plugin), env=UNTIERED | LOGGED | env), words)
    if logged:
        assert f'{logged}: "{plugin}"' in runtime_log()


def test_image_for_another_version(runtime, il_only):
    for other in set(RUNTIMES.values()) - {runtime}:
        assert_refused(record(host(runtime, "default", crossgen(il_only, other)), env=UNTIERED),
                       "version of the ReadyToRun format")


def test_same_file_in_a_second_context(runtime, plugin):
    recording = record(host(runtime, "default", plugin, "context", plugin), env=UNTIERED | LOGGED)
    assert "already loaded in another" in runtime_log()
    refused, used = images(recording, "ImagePlugin.dll")
    assert (used["native_image"], used["precompiled"]) == ("used", 2)
    assert (refused["native_image"], refused["compiled"]) == ("refused", 2)
    assert "another context" in refused["reason"]


def test_another_profiler_disables_images(runtime, plugin):
    library = native_library("other_profiler.c", f"-DEXTRA_EVENTS={DISABLE_ALL_NGEN_IMAGES}")
    env = other_profiler(library)
    assert_refused(record(host(runtime, "default", plugin), env=UNTIERED | env), "another profiler")


def test_image_that_loads_but_runs_no_method_is_not_called_used(runtime, plugin):
    recording = record(host(runtime, "default", plugin),
                       env=UNTIERED | LOGGED | {"DOTNET_EnableHWIntrinsic": 0})
    assert f'initialized successfully: "{plugin}"' in runtime_log()
    assert_refused(recording, "rejected every method")


def test_composite_image_not_found(runtime, il_only, tmp_path):
    """A missing file ends the process, but one that another context holds is only not found."""
    component = crossgen(il_only, runtime, composite=True)
    copy = component.copy_to(tmp_path / "copy")
    recording = record(host(runtime, "default", component, "context", copy), env=UNTIERED | LOGGED)
    assert f'composite image not found: "{copy}"' in runtime_log()
    refused, used = images(recording, "ImagePlugin.dll")
    assert (used["native_image"], used["precompiled"]) == ("used", 2)
    assert (refused["native_image"], refused["path"]) == ("refused", str(copy))
    assert "composite image" in refused["reason"]


def test_text_lists_verdicts_and_methods(il_only):
    recording = record(host(LATEST, "collectible", crossgen(il_only)), env=UNTIERED)
    text = clrlens("images", recording.path, "--methods", "--module", "ImagePlugin").stdout
    assert re.search(r"^refused .*ImagePlugin\.dll$", text, re.M)
    assert CHURN in text and "Unused" not in text and CORE not in text
