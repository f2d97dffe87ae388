"""What cover measures."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import (CLRLENS, LATEST, PROGRAMS, clrlens, compile_csharp, crossgen, run, started,
                     wait_until)
from harness.paths import CACHE
from instrumented import (MODES, RUNTIME_ASYNC, Covered, customer, lines_marked, scenes, shop,
                          starts, unusual)

each_build = pytest.mark.parametrize("optimize", [False, True], ids=["debug", "release"])
with_and_without_counts = pytest.mark.parametrize("counts", [[], ["--counts"]],
                                                  ids=["hits", "counts"])


def branches_by_method(covered):
    found = {}
    for name, method in covered.methods.items():
        bare = re.match(r"[\w<>]+\.(\w*)", name)[1]
        taken, total = found.get(bare, (0, 0))
        found[bare] = (taken + sum(branch[-1] > 0 for branch in method["branches"]),
                       total + len(method["branches"]))
    return found


def check_branches(covered, file, optimize):
    marks = re.findall(r"// branches (\S+?)(?:, optimized (\S+))?\n.*? (\w+)(?:<T>)?\(",
                       (PROGRAMS / file).read_text())
    expected = {name: tuple(map(int, (optimize and optimized or plain).split("/")))
                for plain, optimized, name in marks}
    found = branches_by_method(covered)
    assert len(expected) > 25
    assert {name: found[name] for name in expected} == expected


@each_build
@with_and_without_counts
@pytest.mark.parametrize("file", ["cover/Branches.cs", "cover/Patterns.cs"])
def test_only_branches_in_the_source_count(file, optimize, counts):
    covered = Covered(LATEST.command(compile_csharp(file, optimize=optimize)), *counts)
    check_branches(covered, file, optimize)


def without_source_file(*files, **options):
    flags = [f"-pathmap:{CACHE / 'built'}=/_", *options.pop("flags", [])]
    program = compile_csharp(*files, flags=flags, **options).copy_to(Path("app").resolve())
    covered = Covered(LATEST.command(program), "--include", f"[{program.path.stem}]*")
    assert covered.json["files"][0]["path"].startswith("/_/")
    return covered


@each_build
def test_the_compilers_own_branches_are_told_without_the_source(optimize):
    covered = without_source_file("cover/Branches.cs", optimize=optimize)
    check_branches(covered, "cover/Branches.cs", optimize)


@each_build
def test_embedded_source_serves_as_well_as_a_file(optimize):
    covered = without_source_file("cover/Patterns.cs", optimize=optimize, flags=["-embed"])
    check_branches(covered, "cover/Patterns.cs", optimize)


@each_build
@pytest.mark.parametrize("has_source", [True, False], ids=["source", "no source"])
@pytest.mark.parametrize("flags", [[], [RUNTIME_ASYNC]], ids=["state machines", "runtime async"])
def test_a_program_that_takes_every_path_has_no_gap(optimize, has_source, flags):
    files = "cover/EveryPath.cs", "cover/EveryCase.cs"
    options = {"optimize": optimize, "target": LATEST, "flags": flags}
    covered = (Covered(LATEST.command(compile_csharp(*files, **options))) if has_source
               else without_source_file(*files, **options))
    assert covered.gaps() == [] and covered.json["totals"]["branches"]["total"] > 170
    found = branches_by_method(covered)
    assert [found[name][1] for name in ("Logic", "Joins", "Words", "Ranges")] == [2, 0, 2, 2]
    expected = {"Steps": 2, "Unions": 5 if has_source else 6, "Closed": 3,
                "CollectionArguments": 4, "Labels": 8, "Awaits": 4, "SwitchesFirst": 3,
                "SwitchesAfterRegion": 3, "LoopsOverArray": 2}
    assert {name: found[name][1] for name in expected} == expected


@each_build
def test_a_line_with_a_lambda_ran_if_its_statement_has_code_there(optimize):
    covered = Covered(LATEST.command(compile_csharp("cover/Lambdas.cs", optimize=optimize)))
    hits = covered.files["Lambdas.cs"]
    assert [line for line in lines_marked("Lambdas.cs", "ran") if not hits[line]] == []
    assert [line for line in lines_marked("Lambdas.cs", "never") if hits.get(line)] == []
    assert covered.hits("Lambdas.cs", "beside an arm") == 1
    assert covered.hits("Lambdas.cs", "brace") == (None if optimize else 0)
    assert "not measured" not in covered.result.stderr


@each_build
def test_a_line_that_only_the_source_could_decide_is_not_measured(optimize):
    covered = without_source_file("cover/Lambdas.cs", optimize=optimize)
    hits, left_out = covered.files["Lambdas.cs"], covered.json["files"][0]["lines_not_measured"]
    assert [line for line in lines_marked("Lambdas.cs", "ran")
            if not hits.get(line) and line not in left_out] == []
    assert [line for line in lines_marked("Lambdas.cs", "never") if hits.get(line)] == []
    assert not set(left_out) & set(hits) and hits[16] == 0  # the columns tell the end of `Math.Max`
    assert f"the totals leave out {len(left_out)} lines" in covered.result.stderr
    assert Path("out.info").read_text().count("BRDA") == covered.json["totals"]["branches"]["total"]


@each_build
def test_without_the_source_an_arm_decides_only_a_line_that_it_has_to_itself(optimize):
    covered = without_source_file("cover/Arms.cs", optimize=optimize)
    assert covered.json["files"][0]["lines_not_measured"] == lines_marked("Arms.cs", "doubtful")
    missed = [line for line, hits in covered.files["Arms.cs"].items() if not hits]
    assert missed == lines_marked("Arms.cs", "never")


def test_an_optimized_switch_is_not_put_on_the_statement_before_it():
    covered = Covered(LATEST.command(compile_csharp("cover/Patterns.cs")))
    [line] = lines_marked("Patterns.cs", "before a switch")
    ways = covered.methods["Patterns.TwoSwitches(int, int)"]["branches"]
    assert [way[1] - line for way in ways[:5]] == [0, 0, 3, 3, 3]


def test_each_arm_of_a_switch_expression_is_marked():
    covered = Covered(LATEST.command(compile_csharp("cover/Branches.cs", optimize=False)))
    hits = covered.files["Branches.cs"]
    first_arm, last_arm = lines_marked("Branches.cs", "ran")
    assert [hits[line] for line in range(first_arm - 2, last_arm + 2)] == [1, 1, 1, 0, 0, 1, 1]


@each_build
def test_counts_are_exact_under_threads(runtime, optimize):
    covered = Covered(runtime.command(scenes(optimize), "threads"), "--counts")
    turns = 8 * 1_000_000 + 300 * 40
    assert covered.hits("Scenes.cs", "quarter test") == turns
    assert covered.hits("Scenes.cs", "quarter") == covered.hits("Scenes.cs", "tiny") == turns // 4
    ways = sorted(branch[-1] for branch in covered.methods["Scenes.Loop(int)"]["branches"])
    assert ways == [308, turns // 4, turns * 3 // 4, turns]


def test_a_line_first_reached_in_optimized_code_is_marked(runtime):
    covered = Covered(runtime.command(scenes(), "tiers"), env={"DOTNET_TC_CallCountingDelayMs": 0})
    assert [covered.hits("Scenes.cs", mark) for mark in ("early", "never", "late")] == [1, 0, 1]


def test_probes_that_have_fired_do_not_keep_a_method_from_being_inlined(runtime):
    def calls_in_optimized_code(*prefix):
        Path("code.txt").unlink(missing_ok=True)
        run(*prefix, *runtime.command(scenes(), "grades"),
            env={"DOTNET_JitDisasm": "Grades", "DOTNET_JitStdOutFile": "code.txt"})
        _, optimized = Path("code.txt").read_text().split("(Tier1-OSR)")
        return optimized.count("Scenes:Grade(")

    assert calls_in_optimized_code(CLRLENS, "cover", "--") == calls_in_optimized_code() == 0


def test_a_method_that_is_only_ever_inlined_is_marked(runtime):
    covered = Covered(runtime.command(scenes(), "loop", 9), env={"DOTNET_TieredCompilation": 0})
    assert covered.hits("Scenes.cs", "tiny") == 1


@pytest.mark.parametrize("turned_off_by", [None, "DOTNET_", "COMPlus_", "runtimeconfig"])
def test_probes_that_no_later_tier_will_drop_look_before_they_store(tmp_path, turned_off_by):
    program = scenes().copy_to(tmp_path / "app")
    if turned_off_by == "runtimeconfig":
        config = program.path.with_suffix(".runtimeconfig.json")
        config.write_text(config.read_text().replace(
            '"System.G', '"System.Runtime.TieredCompilation": false, "System.G'))
    is_prefix = turned_off_by in ("DOTNET_", "COMPlus_")
    environment = {"DOTNET_TieredCompilation": ""}  # which the runtime passes over
    if is_prefix:
        environment[f"{turned_off_by}TieredCompilation"] = "0"
    covered = Covered(LATEST.command(program, "loop", 9), "--show-il", "Scenes.Tiny",
                      env=environment)
    assert ("ldind.u1" in covered.result.stderr) == bool(turned_off_by)
    assert covered.hits("Scenes.cs", "tiny") == 1


@pytest.mark.parametrize("options", [{}, {"composite": True}, {"flags": ["--inputbubble"]}],
                         ids=["apart", "composite", "bubble"])
def test_precompiled_code_is_covered(options):
    program = crossgen(customer(), **options)
    covered = Covered(LATEST.command(program, 200), "--include", "[Shop]*")
    assert [covered.hits("Shop.cs", mark) for mark in ("large", "small")] == [1, 0]


@with_and_without_counts
def test_children_are_merged_and_hits_survive_a_kill(counts):
    covered = Covered(LATEST.command(scenes(), "children"), *counts)
    assert covered.result.stdout == "child 0\nchild 137\nchild 0\n"
    assert covered.hits("Scenes.cs", "quarter") == (30 if counts else 1)
    assert covered.hits("Scenes.cs", "before the kill") == 1
    assert covered.hits("Scenes.cs", "after the kill") == 0


@pytest.mark.parametrize("source", ["file", "bytes"])
def test_plugins_that_are_loaded_and_unloaded_are_covered(runtime, source):
    covered = Covered(runtime.command(scenes(), "plugins", shop(pdb="embedded"), source),
                      "--counts")
    assert covered.hits("Shop.cs", "large") == 5


def test_initializers_are_covered_and_what_fails_to_start_is_not():
    covered = Covered(LATEST.command(starts()), "--counts")
    expected = {"module initializer": 1, "static constructor": 1, "failed to initialize": 1,
                "never": 0, "uncompilable": 0}
    assert {mark: covered.hits("Starts.cs", mark) for mark in expected} == expected


def test_a_library_that_never_loads_counts_as_uncovered(tmp_path):
    program = scenes().copy_to(tmp_path / "app")
    shop().copy_to(program.folder)
    covered = Covered(LATEST.command(program, "loop", 1))
    assert list(covered.modules) == ["Scenes", "Shop"]
    assert set(covered.files["Shop.cs"].values()) == {0}


def test_no_file_is_changed(tmp_path):
    program = customer().copy_to(tmp_path / "app")

    def snapshot():
        return {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")}

    before = snapshot()
    clrlens("cover", "--", *LATEST.command(program, 1))
    assert snapshot() == before


@with_and_without_counts
def test_a_method_that_cannot_be_rewritten_is_listed_and_not_covered(counts):
    covered = Covered(LATEST.command(unusual()), *counts)
    reason = "its evaluation stack has no room for a probe"
    assert f"not rewritten: Unusual.Full(): {reason}" in covered.result.stderr
    assert covered.result.stdout.split()[-1] == "7"
    assert covered.methods["Unusual.Full()"]["not_rewritten"] == reason
    assert [line for line, hits in covered.files["Unusual.il"].items() if not hits] == [81]
    if counts:
        assert covered.files["Unusual.il"][69] == 7  # the loop that starts its method
        assert [way[-1] for way in covered.methods["Unusual.Carry(int)"]["branches"]] == [6, 1, 1,
                                                                                          0]


def test_deterministic_paths_are_mapped_back(tmp_path):
    library = shop(flags=[f"-pathmap:{CACHE / 'built'}=/_"])
    program = compile_csharp("cover/Customer.cs", references=[library], pdb=None)
    command = LATEST.command(program.copy_to(tmp_path / "repo/bin"), 200)
    assert "Shop: its source is not on this machine" in clrlens("cover", "--", *command,
                                                                status=1).stderr

    checkout = tmp_path / "repo" / library.sources[0].parent.relative_to(CACHE / "built")
    shutil.copytree(library.sources[0].parent, checkout)
    covered = Covered(command)
    assert [file["path"] for file in covered.json["files"]] == [str(checkout / "Shop.cs")]
    assert covered.hits("Shop.cs", "large") == 1


def test_streams_and_the_exit_code_pass_through():
    result = clrlens("cover", "--quiet", "--fail-under", "100", "-o", "out.info", "--",
                     *LATEST.command(scenes(), "exit", 7), input="words", status=7)
    assert result.stdout == "words"
    assert Path("out.info").exists()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ending", ["command ends", "recorder is killed"])
def test_a_server_that_outlives_the_run_is_unharmed(mode, ending):
    server = LATEST.command(scenes(), "server", shop())
    script = '"$@" >log 2>&1 & while [ ! -e ready ]; do sleep 0.02; done; read line'
    with started(CLRLENS, *MODES[mode], "--", "sh", "-c", script, "sh", *server) as recorder:
        wait_until(Path("ready").exists, "the server")
        if ending == "command ends":
            recorder.communicate("\n")
            assert recorder.returncode == 0
        else:
            os.kill(recorder.pid, signal.SIGKILL)
            recorder.wait()
        Path("go").touch()
        wait_until(Path("done").exists, "the server to finish its work")
    assert Path("log").read_text() == "20\nchild 0\n"
