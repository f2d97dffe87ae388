#include "recorder/instrument/trace.h"
#include "cli/instrumenting.h"
#include "cli/recording_file.h"
#include "views/units.h"

static int run_trace(const struct arguments *arguments)
{
    if (!option_given(arguments, "include"))
        usage_error(arguments, "'trace' needs --include PATTERN, such as 'Shop.Cart' or '*'");
    struct instrumented_run run CLEANUP(instrumented_run_deinit);
    struct trace trace CLEANUP(trace_deinit);
    trace_init(&trace, &run.session);
    instrumented_run_init(&run, arguments, &trace.instrumenter);
    struct error error;
    struct recording_file file CLEANUP(recording_file_deinit);
    if (!recording_file_init(&file, arguments, "trace", &error))
        return report_error(&error);

    if (!instrumented_run_execute(&run, arguments))
        return instrumented_run_status(&run, EXIT_ERROR);
    bool matched = instrumented_run_check_patterns(
        &run, "that was loaded; a name reads as Shop.Cart.Total(int), and .NET's own code needs a "
              "pattern that starts with System., Microsoft. or [ASSEMBLY]");
    if (!trace.calls) {
        if (matched)
            note("nothing was traced: none of the %zu methods that the patterns chose was called",
                 arrlenu(trace.methods) - FIRST_TRACE_ID);
        return instrumented_run_status(&run, EXIT_ERROR);
    }

    if (trace.unplaced_calls)
        note("the call tree outgrew %d MB: %s calls are counted under " FRAME_TRUNCATED
             ", and their time is their callers'; narrow --include",
             ARENA_SIZE >> 20, quantity(UNIT_COUNT, trace.unplaced_calls).text);
    recording_file_save(&file, &trace.profile);
    if (!file.failed && !option_given(arguments, "quiet")) {
        note("%.0f ns of probe cost was taken out of each call", trace.probe_cost);
        recording_file_summarize(&file);
    }
    return instrumented_run_status(&run, matched && !file.failed ? 0 : EXIT_ERROR);
}

const struct command trace_command = {
    .name = "trace",
    .summary = "Count and time every call of the chosen methods",
    .operands = "-- COMMAND...",
    .description =
        "Runs a command, and records the exact calls, elapsed time and call tree of the methods "
        "that --include picks, in all its .NET processes. A PATTERN is any part of a method's "
        "name, or [ASSEMBLY]TYPE; * and ? are wildcards.",
    .options =
        (const struct option_spec[]){
            {"include", 'i', "PATTERN", "trace these methods; needed, and repeatable"},
            {"output", 'o', "FILE", "where to write the recording (default: a new name)"},
            INSTRUMENTING_OPTIONS,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens trace --include Shop.Cart -- dotnet Shop.dll", "trace one class"},
            {"clrlens trace --include '[Shop]*' --exclude .get_ -- dotnet Shop.dll",
             "trace an assembly, less its getters"},
            {0},
        },
    .min_operands = 1,
    .runs_program = true,
    .run = run_trace,
};
