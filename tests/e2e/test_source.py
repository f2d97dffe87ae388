"""Finding the source text of a frame, and checking it against the compiler's hash."""

import contextlib

import pytest

from harness import LATEST, clrlens, record, single_file
from symbol_support import SOURCE, build_elsewhere, hottest, line_of, lines_of, listing, place

HEAVY = SOURCE.splitlines()[line_of("heavy") - 1]
CRLF = SOURCE.replace("\n", "\r\n")
SAVED_AS = {
    "lf": SOURCE.encode(),
    "crlf": CRLF.encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "crlf-bom": CRLF.encode("utf-8-sig"),
}


def record_copy(program, folder):
    with contextlib.chdir(folder):
        return record(LATEST.command(program.copy_to(folder / "app")))


@pytest.fixture(scope="module", params=["lf", "crlf-bom"])
def recording(request, tmp_path_factory):
    """Of a deterministic build, whose source was saved in one of two ways."""
    source = place(tmp_path_factory.mktemp("source") / "Lines.cs", SAVED_AS[request.param])
    program = build_elsewhere(source=source)
    source.unlink()
    return record_copy(program, tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("form", SAVED_AS)
def test_line_ends_and_bom_make_no_difference(recording, tmp_path, form):
    place(tmp_path / "src" / "Lines.cs", SAVED_AS[form])
    assert hottest(recording)["source"] == HEAVY


def test_missing_source_is_explained(recording):
    row = hottest(recording)
    assert (row["line"], row["source"]) == (line_of("heavy"), None)
    assert "Lines.cs is not on this machine; --source-path" in listing(recording, "Hot").stdout


def test_edited_source_is_not_shown(recording, tmp_path):
    edited = place(tmp_path / "src" / "Lines.cs", b"\n" + SOURCE.encode())
    text = listing(recording, "Lines.Hot").stdout
    assert f"{edited} differs from the file that was compiled" in text
    assert "// heavy" not in text


def test_root_above_the_working_folder(recording, tmp_path):
    place(tmp_path / "src" / "Lines.cs", SOURCE.encode())
    (tmp_path / "a" / "b").mkdir(parents=True)
    with contextlib.chdir(tmp_path / "a" / "b"):
        assert hottest(recording)["source"] == HEAVY


def test_source_path_with_accents_and_other_letter_case(recording, tmp_path):
    place(tmp_path / "src" / "Lines.cs", b"an edited copy, which is passed over")
    place(tmp_path / "mon dépôt" / "SRC" / "lines.CS", SOURCE.encode())
    assert hottest(recording, "--source-path", "mon dépôt")["source"] == HEAVY


def test_path_from_windows(tmp_path):
    source = place(tmp_path / "src" / "Lines.cs", SOURCE.encode())
    program = build_elsewhere(source=source, root="C:\\agent\\work")
    row = hottest(record_copy(program, tmp_path))
    assert row["file"].startswith("C:\\agent\\work\\")
    assert row["source"] == HEAVY


def test_embedded_source_stands_in_for_an_edited_file(tmp_path):
    recording = record_copy(build_elsewhere("-embed"), tmp_path)
    place(tmp_path / "src" / "Lines.cs", b"\n" + SOURCE.encode())
    assert hottest(recording)["source"] == HEAVY
    assert "Lines.cs (embedded)" in listing(recording, "Lines.Hot").stdout


def test_source_embedded_in_a_single_file_application(clock):
    program = single_file(build_elsewhere("-embed", pdb="embedded"))
    recording = record([program], clock=clock, env={"DOTNET_ROOT": LATEST.root})
    assert hottest(recording)["source"] == HEAVY
    status = clrlens("symbols", "status", recording.path, "--module", "Lines.dll").stdout
    assert f"{program}: it matches" in status


def test_utf16_source_with_unusual_characters(tmp_path):
    text = "\u2028" + SOURCE.replace("// heavy", "//\t\x1b[2J heavy")
    source = place(tmp_path / "src" / "Lines.cs", text.encode("utf-16"))
    recording = record_copy(build_elsewhere(source=source), tmp_path)
    row = lines_of(recording, "Lines.Hot")[0]
    assert row["line"] == line_of("heavy") + 1
    assert row["source"].endswith("//\t\x1b[2J heavy")
    shown = listing(recording, "Lines.Hot").stdout
    assert "[2J heavy" in shown and "\x1b" not in shown
