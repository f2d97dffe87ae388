"""Names and DWARF lines for native code, from the library itself or from a debug file."""

import contextlib
import os
import re
import shutil

import pytest

from harness import run
from symbol_support import (NATIVE_SOURCE, build_id, build_native, line_of, lines_of, listing,
                            place, record_native, split_debug_file, status_of)

HEAVY = line_of("heavy", NATIVE_SOURCE)


def assert_names_and_lines(recording, *options):
    assert recording.export_folded(*options).share("crunch", "hidden") > 0.5
    call = line_of("call", NATIVE_SOURCE)
    folded = recording.export_folded("--lines", *options)
    assert folded.share(f"crunch crunch.c:{call}", f"hidden crunch.c:{HEAVY}") > 0.5


def assert_only_addresses(recording, *options):
    folded = recording.export_folded("--lines", *options)
    assert folded.share("libcrunch.so+0x*") > 0.5
    assert not any("crunch.c" in frame for frame in folded.frames)


@pytest.mark.parametrize("flags", [["-gdwarf-5"], ["-gdwarf-4", "-gz"]], ids=" ".join)
def test_library_with_its_own_dwarf(tmp_path, flags):
    library = build_native(tmp_path / "lib", *flags)
    # Clang, which builds the runtime, writes no such section.
    run("objcopy", "--remove-section=.debug_aranges", library)
    recording = record_native(library)
    assert_names_and_lines(recording)
    assert lines_of(recording, "hidden")[0]["source"].endswith("// heavy")

    later = library.stat().st_mtime + 10
    os.utime(tmp_path / "lib" / "crunch.c", (later, later))
    assert "was changed after it was compiled" in listing(recording, "hidden").stdout


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """A recording of a stripped library, and its debug file, which nothing can find."""
    folder = tmp_path_factory.mktemp("run")
    library = build_native(folder / "lib")
    debug_file = folder / "away" / "crunch.debug"
    split_debug_file(library, debug_file)
    with contextlib.chdir(folder):
        return record_native(library), debug_file


@pytest.mark.parametrize("layout", [
    "libcrunch.so.dbg", "libcrunch.so.debug", "libcrunch.so", ".build-id/{head}/{tail}.debug",
    "_.debug/elf-buildid-sym-{head}{tail}/_.debug"])
def test_debug_file_found_later(stripped, tmp_path, layout):
    recording, debug_file = stripped
    assert_only_addresses(recording)
    identity = build_id(debug_file)
    place(tmp_path / "store" / layout.format(head=identity[:2], tail=identity[2:]),
          debug_file.read_bytes())
    assert_names_and_lines(recording, "--symbol-path", "store")


def test_lines_are_those_of_addr2line(stripped, tmp_path):
    recording, debug_file = stripped
    addresses = [row["address"] for row in lines_of(recording, "crunch")
                 if row["module"] == "libcrunch.so"]
    places = run("addr2line", "-e", debug_file, *map(hex, addresses)).stdout
    expected = {(file, int(line)) for file, line in re.findall(r"^(\S+):(\d+)", places, re.M)}
    shutil.copy(debug_file, "libcrunch.so.debug")
    rows = lines_of(recording, "*", "--symbol-path", ".")
    ours = {(row["file"], row["line"]) for row in rows if row["module"] == "libcrunch.so"}
    assert ours == expected
    assert len(expected) >= 2


def test_debug_file_of_another_build_is_reported_with_both_ids(stripped, tmp_path):
    recording, debug_file = stripped
    other = build_native(tmp_path / "other", "-O0")
    assert_only_addresses(recording, "--symbol-path", "other")
    reasons = [attempt["reason"] for attempt in
               status_of(recording, "libcrunch.so", "--symbol-path", "other")["attempts"]]
    assert ("it is from another build: its build ID is "
            f"{build_id(other)}, and the module wants {build_id(debug_file)}") in reasons


def test_debug_link_without_a_build_id_is_checked_by_its_crc(tmp_path):
    library = build_native(tmp_path / "lib", "-Wl,--build-id=none")
    debug_file = tmp_path / "away" / "any name"
    split_debug_file(library, debug_file, link=True)
    recording = record_native(library)
    place(tmp_path / "lib" / "any name", debug_file.read_bytes() + b"\0")
    assert_only_addresses(recording)
    place(tmp_path / "lib" / ".debug" / "any name", debug_file.read_bytes())
    assert_names_and_lines(recording)


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_library_rebuilt_after_the_recording_gives_no_lines(tmp_path, flag):
    recording = record_native(build_native(tmp_path / "lib", flag))
    build_native(tmp_path / "lib", flag, source="\n\n" + NATIVE_SOURCE)
    row = lines_of(recording, "hidden")[0]
    assert row["line"] is None
    assert "another build" in row["problem"] or "changed after the recording" in row["problem"]
