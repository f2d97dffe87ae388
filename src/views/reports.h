// The views of `clrlens report`.
#pragma once

#include "views/costs.h"

report_writer report_functions, report_modules, report_tree, report_callers, report_lines,
    report_threads, report_runtime;

// What was recorded and selected: a few lines of text, or members of the JSON object.
void report_heading(const struct view *view, struct output *out);

// How many of `count` rows the `top` option lets through.
size_t report_row_limit(const struct view *view, size_t count);
// In text, says how many rows it did not.
void report_rows_left(const struct view *view, struct output *out, size_t count);

// The first `count` of ranked costs by function.
void report_function_table(const struct view *view, struct output *out, const struct cost *ranked,
                           size_t count);

// The columns that most reports start with, and their cells.
#define COST_COLUMNS(view)                                                                         \
    {"self_percent", "Self", COLUMN_PERCENT}, {"self", "", COLUMN_AMOUNT, (view)->unit, 3},        \
        {"total_percent", "Total", COLUMN_PERCENT}, {"total", "", COLUMN_AMOUNT, (view)->unit, 5}, \
    {                                                                                              \
        (view)->calls ? "calls" : NULL, (view)->calls ? "Calls" : NULL, COLUMN_AMOUNT              \
    }
void table_cost(struct table *table, const struct view *view, const struct cost *cost);
