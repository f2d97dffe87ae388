"""Source lines of managed code, from `record` to the lines view and `export --lines`."""

import csv
import io
import re
import shutil

import pytest

from harness import (LATEST, RUNTIMES, Recording, clrlens, compile_csharp, crossgen, record, sdk,
                     single_file)
from harness.symbol_server import pdb_id
from symbol_support import (SOURCE, build_elsewhere, hottest, line_of, lines_of, listing, place,
                            record_without_pdb, status_of)

# With tiering off, a method keeps its precompiled code, or else is optimized at once.
UNTIERED = {"DOTNET_TieredCompilation": 0}


def assert_costs_are_on_their_lines(recording, *options):
    rows = lines_of(recording, "Lines.Hot", *options)
    total = sum(row["self"] for row in rows)
    shares = {row["line"]: row["self"] / total for row in rows}
    assert 0.55 < shares[line_of("heavy")] < 0.92
    assert shares[line_of("heavy")] + shares[line_of("light")] > 0.9
    assert rows[0]["file"].endswith("/Lines.cs")
    assert lines_of(recording, "Later", *options)
    calls = recording.export_folded("--lines", *options).where(
        lambda stack: any(frame.startswith("Lines.Hot") for frame in stack))
    resumed = calls.where(lambda stack: any(
        "Later" in frame and frame.endswith(f" Lines.cs:{line_of('resumed')}") for frame in stack))
    assert resumed.total > 0.95 * calls.total


def kind_of(recording, name):
    [row] = [row for row in recording.report()["functions"] if row["name"] == name]
    return row["kind"]


@pytest.mark.parametrize("env", [{}, UNTIERED], ids=["tiered", "optimized"])
def test_jit_code(runtime, env):
    program = compile_csharp("Lines.cs", "Work.cs")
    assert_costs_are_on_their_lines(record(runtime.command(program), env=env))


def test_debug_build():
    program = compile_csharp("Lines.cs", "Work.cs", optimize=False)
    assert_costs_are_on_their_lines(record(LATEST.command(program)))


def test_precompiled_code_has_names_and_real_lines_with_no_step(runtime):
    program = crossgen(compile_csharp("Lines.cs", "Work.cs"), runtime)
    recording = record(runtime.command(program), env=UNTIERED)
    assert kind_of(recording, "Lines.Hot(int)") == "precompiled"
    assert_costs_are_on_their_lines(recording)


def test_composite_image(runtime):
    program = crossgen(compile_csharp("Lines.cs", "Work.cs"), runtime, composite=True)
    recording = record(runtime.command(program), env=UNTIERED)
    assert kind_of(recording, "Lines.Hot(int)") == "precompiled"
    assert_costs_are_on_their_lines(recording)


def test_embedded_pdb(runtime):
    recording = record(runtime.command(build_elsewhere(pdb="embedded")))
    assert_costs_are_on_their_lines(recording)
    assert hottest(recording)["line"] == line_of("heavy")


def test_single_file_with_an_embedded_pdb():
    bundle = single_file(crossgen(build_elsewhere("-embed", pdb="embedded")))
    recording = record([bundle], env=UNTIERED | {"DOTNET_ROOT": LATEST.root})
    assert_costs_are_on_their_lines(recording)
    assert hottest(recording)["source"].endswith("// heavy")


def test_single_file_with_its_pdb_beside_it(tmp_path):
    program = build_elsewhere()
    (tmp_path / "app").mkdir()
    bundle = shutil.copy(single_file(program), tmp_path / "app")
    shutil.copy(program.pdb, tmp_path / "app")
    assert_costs_are_on_their_lines(record([bundle], env={"DOTNET_ROOT": LATEST.root}))


def test_without_a_pdb_there_are_offsets_and_the_reason_until_it_is_found(runtime, tmp_path):
    program = crossgen(build_elsewhere(), runtime)
    recording = record_without_pdb(program, tmp_path / "app", runtime, env=UNTIERED)
    rows = lines_of(recording, "Lines.Hot")
    assert {row["line"] for row in rows} == {None}
    assert len({row["il_offset"] for row in rows} - {None}) >= 2
    text = listing(recording, "Lines.Hot").stdout
    assert f"IL_{rows[0]['il_offset']:04x}" in text
    assert f"Lines.pdb with ID {pdb_id(program.pdb)} was not found" in text
    attempts = status_of(recording, "Lines.dll")["attempts"]
    assert {"place": f"{tmp_path}/app/Lines.pdb", "outcome": "absent",
            "reason": "no such file"} in attempts

    shutil.copy(program.pdb, tmp_path / "app")
    assert_costs_are_on_their_lines(recording)


def test_core_library_without_its_pdb_has_offsets_and_names_the_file(runtime):
    recording = record(runtime.command(compile_csharp("Lines.cs", "Work.cs")))
    rows = lines_of(recording, "ThreadPoolWorkQueue.Dispatch")
    assert rows[0]["il_offset"] > 0
    assert re.match(r"System\.Private\.CoreLib\.pdb with ID [0-9a-f]{32}-", rows[0]["problem"])


@pytest.mark.parametrize("runtime", [RUNTIMES[10], LATEST], ids=str)
def test_real_library_has_lines_wherever_its_pdb_does(runtime):
    """FSharp.Core has an embedded PDB, and precompiled code that only the SDK's runtime accepts."""
    program = compile_csharp("SortedWords.cs", "Work.cs", target=RUNTIMES[10],
                             references=[sdk().folder / "FSharp" / "FSharp.Core.dll"])
    recording = record(runtime.command(program), env=UNTIERED)
    rows = [row for row in lines_of(recording, "MapTreeModule.")
            if row["module"] == "FSharp.Core.dll"]
    with_lines = [row for row in rows if row["file"].endswith("map.fs")]
    assert sum(row["total"] for row in with_lines) > 0.95 * sum(row["total"] for row in rows)
    assert len({row["line"] for row in with_lines}) >= 5


def test_lines_and_source_outlive_the_build(tmp_path):
    program = build_elsewhere().copy_to(tmp_path / "app")
    recording = record(LATEST.command(program))
    shutil.rmtree(program.folder)
    place(tmp_path / "src" / "Lines.cs", SOURCE.encode())
    assert_costs_are_on_their_lines(recording)
    assert hottest(recording)["source"].endswith("// heavy")


def test_stale_pdb_is_not_used_by_the_recorder(tmp_path):
    program = build_elsewhere().copy_to(tmp_path / "app")
    shutil.copy(build_elsewhere(optimize=False).pdb, program.pdb)
    assert hottest(record(LATEST.command(program)))["line"] is None


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "plain.clens"
    clrlens("record", "-o", path, "--", *LATEST.command(compile_csharp("Lines.cs", "Work.cs")),
            env=UNTIERED)
    return Recording(path)


def test_listing_shows_the_source_around_the_costs(plain):
    text = listing(plain, "Lines.Hot").stdout
    assert re.search(r"^Lines\.Hot\(int\) in Lines\.dll: \d+\.\d% self", text, re.M)
    assert re.search(r"/Lines\.cs \(local\)$", text, re.M)
    assert re.search(rf"\d% .* {line_of('heavy')} +for \(int i = 0; .* // heavy$", text, re.M)
    assert "long value = count; // café <b>" in text
    assert "static void Main" not in text


def test_without_a_function_the_costliest_lines_are_listed(plain):
    text = clrlens("report", plain.path, "--view", "lines", "--top", 1).stdout
    assert re.search(rf"Lines\.Hot\(int\) +Lines\.cs:{line_of('heavy')} +for \(int i", text)
    assert "// light" not in text


def test_csv_has_the_rows_of_json(plain):
    rows = list(csv.DictReader(io.StringIO(listing(plain, "Lines.Hot", "--format", "csv").stdout)))
    expected = lines_of(plain, "Lines.Hot")
    assert [(int(row["self"]), row["source"]) for row in rows] == [
        (row["self"], row["source"] or "") for row in expected]


def test_lines_add_up_to_their_function(plain):
    [function] = [row for row in plain.report()["functions"] if row["name"] == "Lines.Hot(int)"]
    assert sum(row["self"] for row in lines_of(plain, "Lines.Hot")) == function["self"]
