// Runs every view and export on a profile, for sanitizers to watch.
#pragma once

#include "views/diff.h"
#include "views/exports.h"
#include "views/html/html.h"
#include "views/reports.h"
#include "views/summary.h"

static inline void run_every_view(const struct profile *profile, FILE *sink)
{
    report_writer *reports[] = {report_functions, report_modules, report_tree,
                                report_callers,   report_threads, report_runtime};
    export_writer *exports[] = {export_folded, export_pprof, export_speedscope, export_firefox};
    summary_write(profile, sink);
    for (int focused = 0; focused < 2; focused++) {
        struct view view CLEANUP(view_deinit);
        view_init(&view, profile,
                  &(struct selection){default_event(profile), .function = focused ? "a" : NULL});
        view.options.lines = focused;
        if (!view_has_samples(&view, NULL))
            continue;
        struct diff diff CLEANUP(diff_deinit) = {.normalize = focused};
        diff_add_side(&diff, DIFF_BEFORE, &view);
        diff_add_side(&diff, DIFF_AFTER, &view);
        diff_write_html(&diff, sink);
        for (enum output_format format = OUTPUT_TEXT; format <= OUTPUT_CSV; format++) {
            struct output out;
            output_init(&out, sink, format);
            out.width = focused ? 60 : 0;
            for (size_t i = 0; i < COUNT_OF(reports); i++)
                reports[i](&view, &out, NULL);
            diff_write(&diff, 0, &out);
            output_finish(&out);
        }
        for (size_t i = 0; i < COUNT_OF(exports); i++)
            exports[i](&view, sink, NULL);
        rewind(sink);
    }
}
