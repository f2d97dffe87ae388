"""The tests that depend most on the runtime's private formats, again on .NET 11."""

import pytest

import test_inlined_frames
import test_lines
import test_readytorun
import test_record_accuracy
import test_record_awkward
import test_record_multicore_jit
import test_record_stacks
import test_record_tiers
from harness import Runtime


@pytest.fixture
def runtime():
    return Runtime("11.0.0")


callers = test_record_stacks.callers
program = test_inlined_frames.program

test_frameless_leaf = test_record_stacks.test_frameless_leaf
test_method_replaced_on_the_stack = test_record_stacks.test_method_replaced_on_the_stack
test_handlers = test_record_awkward.test_handlers_in_a_method_replaced_on_the_stack
test_lines_of_jit_code = test_lines.test_jit_code
test_inlining = test_inlined_frames.test_inlined_frames_appear_with_default_settings
test_multicore_jit = test_record_multicore_jit.test_it_stays_on_and_its_code_has_names
test_optimization_off = test_record_tiers.test_another_profiler_turns_optimization_off
test_tiers = test_record_tiers.test_every_body_has_the_tier_of_the_runtimes_own_event
test_web_service = test_record_accuracy.test_web_service_under_load


def test_precompiled_code_agrees_with_the_runtime(runtime):
    # These have no async methods, whose size we give with the routine that resumes them.
    files = [runtime.framework / f"System.{name}.dll"
             for name in ("Linq", "Collections.Immutable", "Text.RegularExpressions")]
    checked, total = test_readytorun.check_against_runtime(runtime.dotnet, files)
    assert checked > max(total * 0.7, 2000)
