"""The reports of cover, as other tools read them, and merging and gating."""

import hashlib
import json
import re
import shutil
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import LATEST, PROGRAMS, clrlens, compile_csharp, dotnet_tool, run
from harness.paths import CACHE
from instrumented import Covered, customer


def shopping(total, optimize=False):
    return LATEST.command(customer(optimize=optimize), total)


def totals(covered):
    return {name: (ratio["covered"], ratio["total"]) for name,
            ratio in covered.json["totals"].items()}


def cover_both(*options):
    """Two programs, so that there are several modules, classes and files."""
    branches = LATEST.command(compile_csharp("cover/Branches.cs", optimize=False))
    return Covered(["sh", "-c", '"$1" "$2" && "$3" "$4" "$5"', "sh", *branches, *shopping(200)],
                   "--counts", *options)


@pytest.mark.parametrize("name", ["out.cobertura.xml", "out.opencover.xml", "out.lcov"])
def test_reportgenerator_reads_the_same_totals(name):
    covered = cover_both("-o", name)
    expected = totals(covered)
    generator = dotnet_tool("dotnet-reportgenerator-globaltool", "5.6.0", "ReportGenerator.dll")
    log = run(*generator, f"-reports:{name}", "-targetdir:read", "-reporttypes:JsonSummary").stdout
    assert "not exist" not in log and "rror" not in log
    summary = json.loads(Path("read/Summary.json").read_text(encoding="utf-8-sig"))["summary"]
    assert (summary["coveredbranches"], summary["totalbranches"]) == expected["branches"]
    assert summary["coverablelines"] == expected["lines"][1]
    # OpenCover's format has statements, and its readers give a switch expression's arms to it.
    source = (PROGRAMS / "cover/Branches.cs").read_text().splitlines()
    missed_arms = sum(not hits and bool(re.match(r" +\S+ => ", source[line - 1]))
                      for line, hits in covered.files["Branches.cs"].items())
    extra = missed_arms if "opencover" in name else 0
    assert summary["coveredlines"] == expected["lines"][0] + extra


def test_genhtml_reads_the_same_totals():
    expected = totals(cover_both())
    result = run("genhtml", "--branch-coverage", "-o", "pages", "out.info")
    assert "WARNING" not in result.stderr
    for ours, theirs in [("lines", "lines"), ("branches", "branches"), ("methods", "functions")]:
        assert "({} of {} {})".format(*expected[ours], theirs) in result.stdout


def test_the_summary_shows_the_totals():
    covered = Covered(shopping(200))
    lines, total = totals(covered)["lines"]
    assert re.search(rf" {lines}/{total} .* Total$", covered.result.stderr, re.M)


def test_names_and_paths_stay_text(tmp_path):
    source = tmp_path / "Caf\u00e9 <&\x1b'>.cs"
    source.write_bytes(b"\xef\xbb\xbfclass Odd<T> { public static int One() => 1; }\r\n"
                       b"class P {\r\nstatic int Main() => Odd<int>.One() > 0 ? 0 : 2; }\r\n")
    program = compile_csharp(source, name="Odd")
    covered = Covered(LATEST.command(program), "-o", "c.xml", "-o", "opencover.xml", "--show-il",
                      "*")
    shown = source.name.replace("\x1b", "\ufffd")
    assert {(type.get("name"), type.get("filename")) for type in
            ElementTree.parse("c.xml").iter("class")} == {("Odd<T>", shown), ("P", shown)}
    assert ElementTree.parse("opencover.xml").find(".//File").get("fullPath").endswith(shown)
    assert covered.files == {shown: {1: 1, 3: 1}} and totals(covered)["branches"] == (1, 2)
    assert "\x1b" not in covered.result.stderr


def test_a_format_alone_gets_a_new_name_and_a_dash_is_standard_output():
    Path("coverage.info").write_text("earlier")
    result = clrlens("cover", "--format", "cobertura", "-o", "-", "--format", "lcov", "--",
                     *shopping(1))
    assert Path("coverage.info").read_text() == "earlier"
    assert Path("coverage-2.info").read_text().startswith("TN:")
    assert ElementTree.fromstring(result.stdout.removeprefix("0\n")).tag == "coverage"


def test_runs_merge():
    first = Covered(shopping(200), "--counts")
    shutil.copy("out.json", "first.json")
    both = Covered(shopping(1), "--counts", "--merge-with", "out.json")
    assert [both.hits("Shop.cs", mark) for mark in ("condition", "large", "small")] == [2, 1, 1]
    assert totals(both)["branches"] == (2,
                                        2) and totals(both)["lines"][1] == totals(first)["lines"][1]

    three = Covered(None, "--merge-with", "out.json", "--merge-with", "first.json")
    assert three.hits("Shop.cs", "condition") == 3
    without_counts = Covered(shopping(1), "--merge-with", "out.json")
    assert without_counts.hits("Shop.cs", "condition") == without_counts.hits("Shop.cs",
                                                                              "large") == 1


def test_a_run_from_another_machine_and_another_build_merges():
    Covered(shopping(200, optimize=True))
    text = Path("out.json").read_text().replace('"path":"/', '"path":"/elsewhere/')
    Path("far.json").write_text("\ufeff" + json.dumps(json.loads(text), indent=1), newline="\r\n")
    both = Covered(shopping(1), "--merge-with", "far.json")
    assert len(both.json["files"]) == 2 and totals(both)["branches"] == (2, 2)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("order", [("far", "near"), ("near", "far")], ids="-".join)
def test_runs_from_two_checkouts_merge_in_either_order(order, line_end):
    near = Covered(shopping(200))
    shutil.copy("out.json", "near.json")
    far = Covered(shopping(1)).json
    for file in far["files"]:
        text = Path(file["path"]).read_bytes().replace(b"\n", line_end)
        file["checksum"] = "SHA256:" + hashlib.sha256(text).hexdigest()
        file["path"] = "D:\\work\\" + Path(file["path"]).name
    Path("far.json").write_text(json.dumps(far))
    both = Covered(None, *(word for name in order for word in ("--merge-with", f"{name}.json")))
    assert [file["path"] for file in both.json["files"]] == [file["path"]
                                                             for file in near.json["files"]]
    assert totals(both)["branches"] == (2, 2)


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")], ids="-".join)
def test_a_path_in_another_unicode_form_is_the_same_file(tmp_path, forms):
    built, here = (Path(unicodedata.normalize(form, "Cr\u00e9\u00e9/\ud55c\uae00.cs"))
                   for form in forms)
    source = tmp_path / built.name
    source.write_text("class P { static int Main(string[] a) =>\n a.Length > 0 ? 0 : a.Length; }")
    program = compile_csharp(source, name="Forms",
                             flags=[f"-pathmap:{CACHE / 'built'}=/_/{built.parent}"])
    # The checkout has what the PDB's path has between that folder and the file.
    between = program.sources[0].parent.relative_to(CACHE / "built")
    folder = tmp_path / here.parent / between
    folder.mkdir(parents=True)
    source.rename(folder / here.name)
    (folder / "\uac00.cs").write_text("// Another name that is not ASCII")
    command = LATEST.command(program.copy_to(tmp_path / "bin"))

    far = Covered(command).json
    assert [file["path"] for file in far["files"]] == [str(folder / here.name)]
    far["files"][0]["path"] = f"/Users/ana/{built}"
    Path("far.json").write_text(json.dumps(far))
    both = Covered([*command, "x"], "--merge-with", "far.json")
    assert [file["path"] for file in both.json["files"]] == [str(folder / here.name)]
    assert totals(both) == {"lines": (1, 1), "branches": (2, 2), "methods": (1, 1)}

    far["files"][0]["checksum"] = "SHA256:" + 64 * "0"
    Path("old.json").write_text(json.dumps(far))
    result = clrlens("cover", "--merge-with", "out.json", "--merge-with", "old.json", status=1)
    assert "was measured on another version of /Users/ana/" in result.stderr

    Path("here.json").write_text(json.dumps(far).replace(json.dumps(built.name)[1:], '\u7a97.cs"'))
    Path("other.json").write_text(Path("out.json").read_text().replace(here.name, "\u679c.cs"))
    two = Covered(None, "--merge-with", "here.json", "--merge-with", "other.json")
    assert len(two.json["files"]) == 2


def test_other_source_in_another_folder_is_not_merged():
    Covered(shopping(200))
    text = Path("out.json").read_text()
    Path("old.json").write_text(
        text.replace("SHA256:", "SHA256:0").replace('"path":"/', '"path":"/elsewhere/'))
    result = clrlens("cover", "--merge-with", "out.json", "--merge-with", "old.json", status=1)
    assert "was measured on another version of /elsewhere/" in result.stderr


@pytest.mark.parametrize("damage, words", [
    (lambda text: text[:len(text) // 2], "is not what `clrlens cover --format json` writes"),
    (lambda text: "", "is not what"),
    (lambda text: text.replace('"version":1', '"version":9'), "it has version 9"),
    (lambda text: text.replace('"points":[[', '"points":[[7'), "module 1 is damaged"),
])
def test_a_bad_file_to_merge_is_refused(damage, words):
    Covered(shopping(200))
    Path("bad.json").write_text(damage(Path("out.json").read_text()))
    assert words in clrlens("cover", "--merge-with", "bad.json", status=1).stderr


def test_a_run_of_other_source_is_not_merged_and_this_run_is_kept():
    Covered(shopping(200))
    Path("old.json").write_text(Path("out.json").read_text().replace("SHA256:", "SHA256:0"))
    covered = Covered(shopping(1), "--merge-with", "old.json", status=1)
    assert "was measured on another version of" in covered.result.stderr
    assert [covered.hits("Shop.cs", mark) for mark in ("large", "small")] == [0, 1]


def test_fail_under_gates():
    lines, total = totals(Covered(shopping(200)))["lines"]
    rate = 100 * lines / total
    Covered(None, "--merge-with", "out.json", "--fail-under", f"{rate - 0.01:.2f}%")
    Covered(None, "--merge-with", "out.json", "--fail-under-branches", "50")
    Covered(None, "--merge-with", "out.json", "--fail-under-branches", "51", status=3)
    failed = Covered(shopping(200), "--fail-under", f"{rate + 0.01:.2f}%", status=3)
    assert f"({lines} of {total}), which is under" in failed.result.stderr


def test_names_with_line_breaks_are_not_taken_for_other_rows():
    def module(name, classes):
        return {"name": name, "path": "", "methods": [
            {"class": owner, "name": "M", "key": "M", "token": 1, "traits": 0, "hits": 1,
             "not_rewritten": "", "points": [[0, 0, line, line, 1, 2, 1]], "branches": []}
            for line, owner in enumerate(classes, 1)]}

    classes = [f"C{number}" for number in range(50)]
    Path("odd.json").write_text(json.dumps({
        "version": 1, "has_counts": True, "files": [{"path": "M", "checksum": ""}],
        "modules": [module("A", classes), module("A\nC49", ["B"]), module("", [""])]}))

    clrlens("cover", "--merge-with", "odd.json", "-o", "merged.json")

    modules = json.loads(Path("merged.json").read_text())["modules"]
    assert {row["name"]: len(row["methods"]) for row in modules} == {"": 1, "A": 50, "A\nC49": 1}
