"""What cover leaves out, and what it says when that is everything."""

import json
import re
import shutil

import pytest

from harness import LATEST, clrlens, compile_csharp, nuget_package
from harness.paths import CACHE
from instrumented import Covered, customer, lines_marked, shop, starts


def cover(*options, **run_options):
    return Covered(LATEST.command(customer(optimize=False), 200), *options, **run_options)


def test_attributes_and_generated_code_are_left_out_by_default():
    covered = cover()
    assert not set(lines_marked("Shop.cs", "excluded")) & set(covered.files["Shop.cs"])
    assert [covered.hits("Shop.cs", mark) for mark in ("generated", "obsolete")] == [None, 0]
    assert set(covered.files) == {"Customer.cs", "Shop.cs"}
    assert sum("lambda" in name for name in covered.methods) == 1  # of the overload that is kept


def test_the_written_part_of_a_generated_class_is_kept():
    covered = Covered(LATEST.command(starts()))
    assert [name for name in covered.methods if not name.startswith("Starts")] == [
        "Client.Written()"]


def test_generated_code_can_be_included():
    covered = cover("--include-generated")
    assert "Shop.g.cs" in covered.files and covered.hits("Shop.cs", "generated") == 0


@pytest.mark.parametrize("options, classes", [
    (["--include", "[Shop]*"], {"Shop.Cart", "Shop.Box<T>"}),
    (["--include", "[*]Shop.Box"], {"Shop.Box<T>"}),
    (["--include", "[*]Shop.Box`1"], {"Shop.Box<T>"}),
    (["--include", "[Shop]Shop.Cart,[Customer]*"], {"Shop.Cart", "Program"}),
    (["--include", "cart.discount"], {"Shop.Cart"}),
    (["--exclude", "[Sh*]*"], {"Program"}),
    (["--include", "[Shop]*", "--exclude", "[*]*.Cart"], {"Shop.Box<T>"}),
    (["--exclude-file", "**/Shop.cs"], {"Program"}),
    (["--exclude-file", "src\\Cust*.cs"], {"Shop.Cart", "Shop.Box<T>"}),
])
def test_patterns_choose_classes(options, classes):
    assert {method["class"] for method in cover(*options).methods.values()} == classes


@pytest.mark.parametrize("name", ["Obsolete", "ObsoleteAttribute", "System.ObsoleteAttribute"])
def test_any_attribute_can_exclude(name):
    assert cover("--exclude-attribute", name).hits("Shop.cs", "obsolete") is None


@pytest.mark.parametrize("option",
                         ["--exclude", "--exclude-file", "--exclude-attribute", "--show-il"])
def test_a_pattern_that_matches_nothing_is_an_error_that_loses_nothing(option):
    covered = cover(option, "Missing", status=1)
    assert f"{option} 'Missing' matches no " in covered.result.stderr
    assert covered.hits("Shop.cs", "large") == 1


@pytest.mark.parametrize("options, pdb, reason", [
    (["--include", "Missing"], "portable", "--include 'Missing' matches no method"),
    (["--exclude", "[*]*"], "portable", "Shop: --exclude leaves it out"),
    ([], None, "Shop: it was built without a PDB"),
])
def test_nothing_to_cover_is_an_error_that_keeps_the_earlier_report(tmp_path, options, pdb, reason):
    (tmp_path / "out.xml").write_text("earlier")
    result = clrlens("cover", "-o", "out.xml", *options, "--",
                     *LATEST.command(customer(pdb=pdb), 200), status=1)
    assert "nothing to cover" in result.stderr and reason in result.stderr
    assert result.stdout == "20\n"
    assert (tmp_path / "out.xml").read_text() == "earlier"


def test_the_pdb_of_another_build_is_passed_by(tmp_path):
    program = compile_csharp("cover/Customer.cs", references=[shop()], pdb=None)
    copy = program.copy_to(tmp_path / "app")
    (copy.folder / "Shop.pdb").write_bytes(shop(optimize=False).pdb.read_bytes())
    covered = Covered(LATEST.command(copy, 200))  # the matching one is still where it was built
    assert covered.hits("Shop.cs", "large") == 1


def not_in_the_report(covered):
    return dict(re.findall(r"not in the report: (.*?): (.*)", covered.result.stderr))


def app_with(library, folder, listed_as=None):
    """A covered program beside `library`, a package, and perhaps a list of what is what."""
    program = compile_csharp("cover/Customer.cs", references=[library]).copy_to(folder)
    shutil.copy(nuget_package("Markdig", "1.9.0") / "lib/net8.0/Markdig.dll", folder)
    if listed_as:
        types = {"Customer": "project", "Shop": listed_as, "Markdig": "package"}
        (folder / "Customer.deps.json").write_text(json.dumps({
            "runtimeTarget": {"name": "any"},
            "targets": {"any": {f"Id.{name}/1.0.0": {"runtime": {f"{name}.dll": {}}}
                                for name in types}},
            "libraries": {f"Id.{name}/1.0.0": {"type": kind, "serviceable": False, "sha512": ""}
                          for name, kind in types.items()}}))
    return program


@pytest.mark.parametrize("fault, listed_as, words", [
    ("none built", None, "it was built without a PDB"),
    ("none built", "project", "it was built without a PDB"),
    ("none built", "package", None),
    ("deleted", "project", "Shop.pdb was not found"),
    ("deleted", None, None),
    ("another build's", None, "Shop.pdb cannot be used, as it is from another build"),
    ("no source", "project", "its source is not on this machine"),
])
def test_the_users_assembly_that_cannot_be_covered_is_named(tmp_path, fault, listed_as, words):
    elsewhere = shop(flags=[f"-pathmap:{CACHE / 'built'}=/_"])
    program = app_with(shop(pdb=None) if fault == "none built" else elsewhere, tmp_path / "app",
                       listed_as)
    if fault == "deleted":
        (program.folder / "Shop.pdb").unlink()
    if fault == "another build's":
        shutil.copy(shop(optimize=False).pdb, program.folder)
    covered = Covered(LATEST.command(program, 200), "--quiet")
    assert list(covered.modules) == ["Customer"]
    named = not_in_the_report(covered)
    assert list(named) == (["Shop"] if words else []) and (not words or words in named["Shop"])


def test_an_assembly_that_is_excluded_is_not_missed(tmp_path):
    command = LATEST.command(app_with(shop(pdb=None), tmp_path / "app", "project"), 200)
    assert not not_in_the_report(Covered(command, "--exclude", "[Shop]*"))


@pytest.mark.parametrize("text", [
    "", "[assembly: System.Diagnostics.CodeAnalysis.ExcludeFromCodeCoverage] class Tool { }"],
    ids=["resources", "marked"])
def test_an_assembly_with_nothing_to_cover_is_not_missed(tmp_path, text):
    (tmp_path / "Other.cs").write_text(text)
    program = customer().copy_to(tmp_path / "app")
    other = compile_csharp(tmp_path / "Other.cs", library=True, pdb=None, flags=["-langversion:10"])
    other.copy_to(program.folder)
    assert not not_in_the_report(Covered(LATEST.command(program, 200)))


def test_a_command_without_dotnet_is_an_error():
    assert "no .NET process started" in clrlens("cover", "--", "true", status=1).stderr
    assert "command not found" in clrlens("cover", "--", "no-such-command", status=127).stderr


@pytest.mark.parametrize("options, status, words", [
    (["--include", "[Shop"], 2, "is not a pattern"),
    (["-o", "report.txt"], 2, "does not tell its format"),
    (["-o", "missing/out.xml"], 1, "cannot write missing/out.xml"),
    (["--merge-with", "missing.json"], 1, "missing.json"),
])
def test_bad_options_are_refused_before_the_command_runs(options, status, words):
    result = clrlens("cover", *options, "--", "echo", "ran", status=status)
    assert words in result.stderr and result.stdout == ""


def test_another_profiler_is_not_displaced():
    other = {"CORECLR_ENABLE_PROFILING": 1,
             "CORECLR_PROFILER": "{11111111-1111-1111-1111-111111111111}"}
    result = clrlens("cover", "--", "echo", "ran", env=other, status=1)
    assert other["CORECLR_PROFILER"] in result.stderr and result.stdout == ""
