"""cover on real test frameworks, languages and libraries."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import LATEST, PROGRAMS, RUNTIMES, cached, clrlens, compiler_workload, run, sdk
from harness.paths import CACHE
from harness.projects import BUILD_FLAGS, SOURCES, built_projects, copy_of_tests, under_coverlet
from instrumented import MODES, Covered, Traced, fsharp, lines_marked, read_lcov, scenes


def marked(covered, mark):
    [line] = lines_marked("projects/Till/Till.cs", mark)
    return covered.files["Till.cs"][line]


def test_xunit_nunit_and_mstest_merge_into_one_report():
    solution = built_projects("Shop.slnx") / "Shop.slnx"
    covered = Covered([sdk().dotnet, "test", solution, "--no-build", "--disable-build-servers",
                       "--results-directory", Path("results").resolve()], "--counts")
    assert covered.result.stdout.count("Passed!") == 3
    assert list(covered.modules) == ["Till"] and "not in the report" not in covered.result.stderr
    assert [marked(covered, mark) for mark in ("xunit", "nunit", "mstest", "untested")] == [1, 1, 1,
                                                                                            0]


def test_a_deterministic_build_inside_the_command_is_covered(tmp_path):
    shutil.copytree(SOURCES, "my repo")
    root = tmp_path / "my repo"
    covered = Covered([sdk().dotnet, "test", root / "XunitTests", *BUILD_FLAGS,
                       f"-p:PathMap={root}=/_"],
                      "--include-tests")
    assert {file["path"] for file in covered.json["files"]} == {
        str(root / "Till/Till.cs"), str(root / "XunitTests/Tests.cs")}
    assert [marked(covered, mark) for mark in ("xunit", "nunit")] == [1, 0]


@pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
def test_what_fsharp_copies_into_callers_never_reads_as_not_run(optimize):
    command = LATEST.command(fsharp(optimize, "Billing", library="Rates"))
    covered = Covered(command)
    missed = [line for line, hits in covered.files["Rates.fs"].items() if not hits]
    assert not set(missed) & set(lines_marked("Rates.fs", "ran"))
    assert set(missed) >= set(lines_marked("Rates.fs", "never"))
    # The variants that the compiler makes of an inline function are not methods of their own.
    unrun = {re.search(r"(\w+)[(@<]", method["name"])[1] for method in covered.methods.values()
             if not method["hits"]}
    assert unrun == {"ToString", "notCalled", "withLambda", "neverCopied", "tooLarge"}
    assert not any(way[-1] == 0 for name, method in covered.methods.items() if "larger" in name
                   for way in method["branches"])

    listed = covered.json["not_measured"]
    assert sum(name.startswith("Rates.larger<") for name in listed) == 1
    assert ("Rates.sum(int, int, int)" in listed) == optimize
    assert f"not measured: {listed[0]}" in covered.result.stderr
    [left_out] = [file["lines_not_measured"] for file in covered.json["files"]
                  if file["path"].endswith("Rates.fs")]
    assert lines_marked("Rates.fs", "ran")[2] in left_out or not optimize  # the `else` of larger
    assert left_out and not set(left_out) & set(covered.files["Rates.fs"])
    count = sum(len(file["lines_not_measured"]) for file in covered.json["files"])
    assert f"the totals leave out {count} lines" in covered.result.stderr
    lines = covered.json["totals"]["lines"]
    merged = Covered(None, "--merge-with", "out.json", "--merge-with", "out.json", "--quiet",
                     "--fail-under", f"{100 * lines['covered'] / lines['total'] - 0.01:.2f}")
    assert merged.json == covered.json
    assert "only without the lines that were not measured" in merged.result.stderr

    Path("out.json").rename("first.json")
    merged = Covered([*command, "yes", "no"], "--merge-with", "first.json")
    both = "Rates.both(bool, bool)"
    assert both in listed and both in merged.json["not_measured"]
    assert not any(way[-1] == 0 for way in merged.methods[both]["branches"])


@pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
@pytest.mark.parametrize("source", ["missing", "embedded"])
def test_fsharp_that_has_no_source_file_is_not_guessed_at(optimize, source):
    flags = [f"--pathmap:{CACHE / 'built'}=/_", *(["--embed"] if source == "embedded" else [])]
    built = fsharp(optimize, "Billing", library="Rates", flags=flags)
    shutil.copytree(built.parent, "app", ignore=shutil.ignore_patterns("*.fs"))
    command = LATEST.command(Path("app", built.name))
    if source == "missing":
        said = clrlens("cover", "--include", "[Rates]*", "--", *command, status=1).stderr
        assert "Rates.fs of Rates: F# cannot be measured without the source" in said
        return
    covered = Covered(command, "--include", "[Rates]*")
    assert covered.json["files"][0]["path"].startswith("/_/")
    missed = {line for line, hits in covered.files["Rates.fs"].items() if not hits}
    assert missed == set(lines_marked("Rates.fs", "never"))


def check_outcomes_by_function(covered, source):
    outcomes = Counter()
    for method in covered.methods.values():
        outcomes[re.split("[(@]", method["name"])[0]] += len(method["branches"])
    marks = re.findall(r"let (\w+) .*// branches (\d+)", (PROGRAMS / "cover" / source).read_text())
    expected = {name: int(count) for name, count in marks}
    assert len(expected) > 7 and {name: outcomes[name] for name in expected} == expected
    return outcomes.total() - sum(expected.values())


# With --always-inline, a debug build copies inline functions as those of SDK 8 and 9 do.
@pytest.mark.parametrize("optimize, flags", [(False, []), (False, ["--always-inline"]), (True, [])],
                         ids=["debug", "debug with copies", "release"])
def test_fsharp_that_takes_every_path_has_no_gap(optimize, flags):
    covered = Covered(LATEST.command(fsharp(optimize, "AllPaths", flags=flags)))
    assert covered.gaps() == [] and len(covered.files["AllPaths.fs"]) > 180
    check_outcomes_by_function(covered, "AllPaths.fs")


@pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
def test_fsharp(optimize):
    command = LATEST.command(fsharp(optimize), 5_000_000 if optimize else 10)
    covered = Covered(command, "--counts")
    assert covered.result.stdout == "8\nTrue\n" and list(covered.modules) == ["Parcels"]
    marks = ("letter", "box", "pallet", "sequence", "task", "excluded")
    assert [covered.hits("Parcels.fs", mark) for mark in marks] == [1, 1, 0, 2, 1, None]
    assert [way[-1]
            for way in covered.methods["Parcels.price(Parcels.Parcel)"]["branches"]] == [1, 1, 0]
    assert [way[-1] for way in covered.methods["Parcels.letters(string)"]["branches"]] == [1, 1]
    assert [covered.hits("Parcels.fs", mark) for mark in ("clean-up", "only at the end")] == [2, 1]
    unrun = None if optimize else 0  # a release build puts that lambda's code in its statement
    marks = ("lambda", "end of lambda", "end of closure")
    assert [covered.hits("Parcels.fs", mark) for mark in marks] == [unrun, unrun, 0]
    assert covered.hits("Parcels.fs", "later stage") == 1
    left_out = covered.json["files"][0]["lines_not_measured"]
    assert (lines_marked("Parcels.fs", "lambda")[0] in left_out) == optimize
    unmarked = check_outcomes_by_function(covered, "Parcels.fs")
    conditions = 7 - optimize  # of if and for; a release build may have copied ping
    assert unmarked == 3 + 2 * conditions
    assert Traced(command, "--include", "Parcels").result.stdout == "8\nTrue\n"


@pytest.mark.parametrize("optimize", ["-optimize-", "-optimize+"], ids=["debug", "release"])
def test_visual_basic(optimize):
    source = PROGRAMS / "cover/Ledger.vb"

    def build(folder):
        shutil.copy(source, folder)
        shutil.copy(scenes().folder / "Scenes.runtimeconfig.json",
                    folder / "Ledger.runtimeconfig.json")
        run(sdk().dotnet, sdk().csc.with_name("vbc.dll"), "-noconfig", "-nostdlib",
            f"-vbruntime:{RUNTIMES[8].references()[0].with_name('Microsoft.VisualBasic.Core.dll')}",
            "-optioninfer+", '-define:_MYTYPE="Empty"', "-debug:portable", optimize,
            "-out:Ledger.dll", source.name,
            *(f"-r:{file}" for file in RUNTIMES[8].references()), cwd=folder)

    folder = cached("Ledger", [source, sdk().version, RUNTIMES[8], optimize], build)
    covered = Covered(LATEST.command(folder / "Ledger.dll"))
    assert covered.result.stdout == "24\n12\n9\n"
    expected = {name: (int(taken), int(total)) for name, taken, total in
                re.findall(r"(\w+)\(.*' branches (\d+)/(\d+)", source.read_text())}
    found = {method["name"].split("(")[0]: (sum(way[-1] for way in method["branches"]),
                                            len(method["branches"]))
             for method in covered.methods.values()}
    assert len(expected) > 10 and {name: found[name] for name in expected} == expected
    assert "Excluded" not in found
    assert [covered.hits("Ledger.vb", mark) for mark in ("ran", "never")] == [1, 0]
    lines = source.read_text().splitlines()
    assert all(lines[way[1] - 1].endswith("' loop")
               for way in covered.methods["Ledger.Counting(int)"]["branches"])


@pytest.mark.parametrize("mode", MODES)
def test_the_collector_can_stop_endless_tail_calls(runtime, mode):
    clrlens(*MODES[mode], "--", *runtime.command(fsharp(True), 2, "collect"),
            env={"DOTNET_TieredCompilation": 0}, timeout=100)


def test_the_compiler_emits_the_same_bytes_with_every_line_covered(tmp_path):
    tests = built_projects("Compiler") / "Compiler/bin/Debug/net11.0/Compiler.dll"
    command = [sdk().dotnet, "test", tests]
    inputs = compiler_workload(tmp_path, files=2)[-1].removeprefix("@")
    run(*command, env={"INPUTS": inputs, "OUTPUT": tmp_path / "plain.dll"})
    covered = Covered(command, "--include", "[Microsoft.CodeAnalysis*]*", "--include-generated",
                      env={"INPUTS": inputs, "OUTPUT": tmp_path / "covered.dll"})
    assert (tmp_path / "covered.dll").read_bytes() == (tmp_path / "plain.dll").read_bytes()
    assert "not rewritten" not in covered.result.stderr
    assert covered.json["totals"]["methods"]["covered"] > 10_000


def test_covered_lines_agree_with_coverlet_on_real_libraries(tmp_path):
    libraries = "[NodaTime]*,[Polly.Core]*,[FluentValidation]*"
    tests = copy_of_tests("Libraries", tmp_path / "tests")
    covered = Covered([sdk().dotnet, "test", tests], "--include", libraries, "--include-generated")
    run(*under_coverlet(tests, tmp_path / "results", include=libraries))
    assert all(module["totals"]["lines"]["covered"] > 300 for module in covered.modules.values())

    def by_line(path):
        return {(file, line): hits > 0 for file, lines in read_lcov(path).items()
                for line, hits in lines.items()}

    ours, theirs = by_line("out.info"), by_line(next(tmp_path.glob("results/*/coverage.info")))
    files = covered.json["files"]
    left_out = {(file["path"], line) for file in files for line in file["lines_not_measured"]}
    spans = [(files[file]["path"], first, last) for module in covered.modules.values()
             for method in module["methods"] for file, _, first, last, *_ in method["points"]]
    starts = {(file, first) for file, first, _ in spans}
    ends = {(file, last) for file, first, last in spans if first < last}
    assert set(ours) <= set(theirs) and len(ours) > 0.97 * len(theirs)
    # coverlet gives a lambda's blank lines and braces to the statement around it.
    assert starts - set(ours) <= left_out
    differing = {line for line in ours if ours[line] != theirs[line]}
    assert differing <= ends and not any(ours[line] for line in differing) and len(differing) < 10
