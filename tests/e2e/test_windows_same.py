"""Tests of the other modules, run on clrlens.exe and the Windows runtime.

Wine counts CPU time in steps of 10 ms, so those that weigh short phases have looser twins here.
"""

import functools

import pytest

import test_cover
import test_cover_reports
import test_diff
import test_export
import test_images
import test_lines
import test_record_names
import test_record_stacks
import test_record_tiers
import test_rewriter
import test_trace
from harness import record, run
from harness.subjects import BUSY, plugin as plugin_version, puppet, rootless, subject
from harness.windows import WINDOWS_LATEST, WINDOWS_OLDEST
from symbol_support import build_elsewhere, hottest, line_of
from under_wine import clock, crossgen_for_windows, runtime, windows, windows_cache  # noqa: F401

BORROWED = [test_cover, test_cover_reports, test_diff, test_export, test_images, test_lines,
            test_record_names, test_record_stacks, test_record_tiers, test_rewriter, test_trace]

SPIN = "Work.Spin(double)"

on_each_runtime = pytest.mark.parametrize("runtime", [WINDOWS_OLDEST, WINDOWS_LATEST], ids=str)

callers = test_record_stacks.callers
test_frameless_leaf = test_record_stacks.test_frameless_leaf
test_prologs_and_epilogs = test_record_stacks.test_prologs_and_epilogs
test_method_replaced_on_the_stack = test_record_stacks.test_method_replaced_on_the_stack

test_tiers = test_record_tiers.test_code_that_looks_like_another_tier

test_image_updated_in_place = test_record_names.test_image_updated_in_place_has_its_new_names

il_only, plugin = test_images.il_only, test_images.plugin
test_no_native_images_turns_them_all_off = test_images.test_no_native_images_turns_them_all_off

test_core_library_without_its_pdb = (
    test_lines.test_core_library_without_its_pdb_has_offsets_and_names_the_file)

test_each_arm_of_a_switch = test_cover.test_each_arm_of_a_switch_expression_is_marked
test_cover_plugins = test_cover.test_plugins_that_are_loaded_and_unloaded_are_covered
test_runs_merge = test_cover_reports.test_runs_merge
test_a_bad_file_to_merge_is_refused = test_cover_reports.test_a_bad_file_to_merge_is_refused
test_a_tail_call_takes_its_callers_place = test_trace.test_a_tail_call_takes_its_callers_place

shop = test_export.shop
test_folded = test_export.test_folded
test_pprof_has_lines_and_threads = test_export.test_pprof_has_lines_and_threads
test_the_gate = test_diff.test_the_gate


@on_each_runtime
def test_catch_block(callers):
    test_record_stacks.test_catch_block(callers)


@pytest.mark.parametrize("net, form", [(WINDOWS_OLDEST, "composite"), (WINDOWS_LATEST, "tiered"),
                                       (WINDOWS_LATEST, "readytorun")], ids=str)
def test_methods_read_as_the_source_does(net, form):
    command, expected = test_record_names.shop(form, net)
    recording = record(command)

    assert recording.stdout.strip() == expected
    found = test_record_names.callers_of_spin(recording.folded)
    assert found <= test_record_names.SHOP_METHODS and len(found) > 5


@pytest.mark.parametrize("pdb", ["portable", "embedded"])
def test_precompiled_code_has_real_lines_with_no_step(pdb):
    program = crossgen_for_windows(build_elsewhere(pdb=pdb), WINDOWS_LATEST)
    recording = record(WINDOWS_LATEST.command(program), env=test_lines.UNTIERED)

    assert test_lines.kind_of(recording, "Lines.Hot(int)") == "precompiled"
    assert hottest(recording)["line"] in (line_of("heavy"), line_of("light"))


def test_2000_frames_arrive_whole():
    spinning = record(WINDOWS_LATEST.command(subject("Deep"))).folded.through(SPIN)

    assert spinning.share(*("Deep.Ping(int)", "Deep.Pong(int)") * 1000, SPIN) > 0.9
    assert rootless(spinning).total == 0


def test_a_thread_that_catches_null_references_stays_in_the_profile():
    folded = record(puppet("nulls=300", "busy=300", runtime=WINDOWS_LATEST)).folded

    assert min(folded.through(name).total for name in ("Puppet.CatchNulls(*", BUSY)) > 100


def test_code_that_has_no_file():
    loader = subject("Loader"), "bytes", plugin_version(1), plugin_version(2)
    loaded = record(WINDOWS_LATEST.command(*loader)).folded.through("Loader.UseSecond(*")
    assert loaded.through(SPIN).share("Plugin.Run(Action)*", "Plugin.New(Action)") == 1

    made = record(WINDOWS_LATEST.command(subject("Generated"), "kinds")).folded.through(SPIN)
    names = {name.split("(")[0] for name in test_record_names.callers_of_spin(made)}
    assert names & {"Formula", "Rule"} and "[unknown]" not in names
    assert made.share("Generated.Main(string[])", "Generated.Call(*") == 1


@pytest.mark.parametrize("mode", ["hits", "trace"])
def test_stack_traces_keep_their_lines(mode, monkeypatch):
    monkeypatch.setattr(test_rewriter, "run", functools.partial(run, "wine"))
    test_rewriter.test_stack_traces_keep_their_lines(WINDOWS_LATEST, False, mode)


def test_counts_are_exact_under_threads():
    test_cover.test_counts_are_exact_under_threads(WINDOWS_LATEST, True)


def test_the_traced_tree_is_exact():
    test_trace.test_the_tree_is_exact_through_recursion_and_exceptions(WINDOWS_LATEST, True)
