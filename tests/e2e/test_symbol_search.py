"""Where PDBs are sought, which are refused, and what `symbols status` says about it."""

import os
import shutil

import pytest

from harness import LATEST, clrlens, compile_csharp, record
from harness.symbol_server import pdb_id, pdb_key
from symbol_support import (build_elsewhere, hottest, line_of, listing, place, record_without_pdb,
                            status_of)


@pytest.fixture(scope="module")
def pdb():
    return build_elsewhere().pdb


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record_without_pdb(build_elsewhere(), tmp_path_factory.mktemp("run") / "app")


def has_lines(recording, *options):
    return hottest(recording, *options)["line"] == line_of("heavy")


@pytest.mark.parametrize("layout", [
    lambda key: "Lines.pdb",
    lambda key: "LINES.PDB",
    lambda key: key,
    lambda key: f"Lines.pdb/{key.split('/')[1].upper()}/Lines.pdb",
], ids=["flat", "upper case", "store", "store from Windows"])
def test_folder_on_the_symbol_path(recording, pdb, tmp_path, layout):
    file = place(tmp_path / "mes symboles é" / layout(pdb_key(pdb)), pdb.read_bytes())
    assert not has_lines(recording)
    option = ["--symbol-path", f"/nowhere;{tmp_path}/mes symboles é"]
    assert has_lines(recording, *option)
    assert status_of(recording, "Lines.dll", *option)["found"] == str(file)


@pytest.mark.parametrize("path", ["store", "srv*store", "cache*store;other",
                                  "SymSrv*symsrv.dll*near*store"])
def test_symbol_path_from_the_environment(recording, pdb, tmp_path, monkeypatch, path):
    place(tmp_path / "store" / pdb_key(pdb), pdb.read_bytes())
    monkeypatch.setenv("_NT_SYMBOL_PATH", path)
    assert has_lines(recording)


def test_recorder_follows_the_symbol_path(pdb, tmp_path):
    place(tmp_path / "store" / "Lines.pdb", pdb.read_bytes())
    recording = record_without_pdb(build_elsewhere(), tmp_path / "app",
                                   env={"_NT_SYMBOL_PATH": tmp_path / "store"})
    assert has_lines(recording)
    row = status_of(recording, "Lines.dll")
    assert row["lines_recorded"] and row["found"] is None


def test_pdb_where_the_compiler_left_it(tmp_path):
    program = compile_csharp("Lines.cs", "Work.cs")
    recording = record_without_pdb(program, tmp_path / "app")
    assert has_lines(recording)
    assert status_of(recording, "Lines.dll")["found"] == str(program.pdb)


def test_stale_pdb_is_reported_with_both_ids_and_the_search_goes_on(recording, pdb, tmp_path):
    stale = build_elsewhere(optimize=False).pdb
    place(tmp_path / "old" / "Lines.pdb", stale.read_bytes())
    assert not has_lines(recording, "--symbol-path", "old")
    reason = f"its ID is {pdb_id(stale)}, and the module wants {pdb_id(pdb)}"
    assert reason in listing(recording, "Lines.Hot", "--symbol-path", "old").stderr
    assert reason in clrlens("symbols", "status", recording.path, "--symbol-path", "old").stdout

    place(tmp_path / "new" / "Lines.pdb", pdb.read_bytes())
    both = ["--symbol-path", "old", "--symbol-path", "new"]
    assert has_lines(recording, *both)
    assert listing(recording, "Lines.Hot", *both).stderr == ""


def flip_last_byte(data):
    return data[:-1] + bytes([data[-1] ^ 1])


@pytest.mark.parametrize("spoil, words", [
    (lambda data: b"", "it is empty"),
    (lambda data: data[:len(data) // 2], "it is damaged"),
    (flip_last_byte, "not the checksum"),
    (lambda data: b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + bytes(4096), "it is a Windows PDB"),
    (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "it is not a portable PDB"),
], ids=["empty", "cut", "altered", "windows", "text"])
def test_bad_file_is_refused_with_its_cause(recording, pdb, tmp_path, spoil, words):
    place(tmp_path / "bad" / "Lines.pdb", spoil(pdb.read_bytes()))
    assert not has_lines(recording, "--symbol-path", "bad")
    attempts = status_of(recording, "Lines.dll", "--symbol-path", "bad")["attempts"]
    [attempt] = [attempt for attempt in attempts if attempt["place"] == "bad/Lines.pdb"]
    assert attempt["outcome"] == "unusable" and words in attempt["reason"]


def test_pipe_in_place_of_a_pdb_is_not_waited_for(recording, tmp_path):
    os.mkfifo(tmp_path / "Lines.pdb")
    assert "not a regular file" in listing(recording, "Lines.Hot", "--symbol-path", ".").stderr


def test_assembly_on_the_symbol_path_gives_its_embedded_pdb(tmp_path):
    program = build_elsewhere("-embed", pdb="embedded").copy_to(tmp_path / "app")
    recording = record(LATEST.command(program))
    shutil.move(program.folder, tmp_path / "moved")
    assert hottest(recording)["source"] is None
    assert hottest(recording, "--symbol-path", "moved")["source"].endswith("// heavy")


def test_assembly_built_without_a_pdb():
    recording = record(LATEST.command(build_elsewhere(pdb=None)))
    assert "it was built without a PDB" in listing(recording, "Lines.Hot").stdout
    assert status_of(recording, "Lines.dll")["wanted"] is None


def test_status_names_the_servers_that_fetch_would_ask(recording, pdb):
    def servers(*options):
        attempts = status_of(recording, "Lines.dll", *options)["attempts"]
        return [attempt["place"] for attempt in attempts if attempt["outcome"] == "not asked"]

    assert servers() == [f"https://msdl.microsoft.com/download/symbols/{pdb_key(pdb)}",
                         f"https://symbols.nuget.org/download/symbols/{pdb_key(pdb)}"]
    assert servers("--symbol-path", "srv*http://me:secret@127.0.0.1/s/") == [
        f"http://127.0.0.1/s/{pdb_key(pdb)}"]


def test_status_of_a_module_that_is_not_there(recording):
    result = clrlens("symbols", "status", recording.path, "--module", "Absent", status=1)
    assert "no module file whose name holds Absent" in result.stderr
