// The lines view: the costliest lines of all, or in text the listings of the chosen functions.
#include "views/lines/listing.h"
#include "views/names.h"
#include "views/reports.h"

static void add_optional_number(struct table *table, bool known, uint64_t value)
{
    if (known)
        table_number(table, value);
    else
        table_blank(table);
}

static void add_flat_row(struct lister *lister, struct table *table, const struct line_cost *line)
{
    const struct view *view = lister->view;
    const struct profile_frame *frame = line->frame;
    bool text = lister->out->format == OUTPUT_TEXT;
    table_cost(table, view, &line->cost);
    table_printf(table, "%s%s", function_name(view, line->function),
                 text && line->inlined ? " [inlined]" : "");
    add_position_cell(table, frame, true);
    table_text(table, function_module(view, line->function)->name);
    table_text(table, frame->line ? frame->file : "");
    add_optional_number(table, frame->line, frame->line);
    add_optional_number(table, !frame->line && frame->il_offset != NO_IL_OFFSET,
                        (uint64_t)frame->il_offset);
    add_optional_number(table, !frame->line && frame->address, frame->address);
    table_number(table, line->inlined);
    AUTO_BUFFER struct buffer callees = {0};
    array_each (callee, line->callees)
        buffer_printf(&callees, "%s%s", callees.size ? "; " : "",
                      function_name(view, callee->function));
    table_printf(table, "%s", buffer_text(&callees));
    add_source_cell(lister, table, lister_text(lister, line), frame->line, text);
    table_text(table, lister_problem(lister, line));
}

static void explain_modules(const struct lister *lister, const struct line_cost *lines,
                            const struct cost *ranked, size_t count)
{
    const struct view *view = lister->view;
    AUTO_FREE bool *told = xcalloc(arrlenu(view->profile->modules), sizeof *told);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const struct line_cost *line = &lines[ranked[i].key];
        uint32_t module = view->profile->functions[line->function].module;
        if (line->frame->line || told[module] || !*lister_problem(lister, line))
            continue;
        if (!any)
            output_blank_line(lister->out);
        any = told[module] = true;
        output_line(lister->out, "No lines for %s: %s.", view->module_labels[module],
                    lister_problem(lister, line));
    }
}

static void write_costliest(struct lister *lister, const struct line_cost *lines)
{
    const struct view *view = lister->view;
    const struct column columns[] = {
        COST_COLUMNS(view),
        {"name", "Function", COLUMN_NAME},
        {NULL, "Line", COLUMN_TEXT},
        {"module"},
        {"file"},
        {"line", NULL, COLUMN_ID},
        {"il_offset", NULL, COLUMN_ID},
        {"address", NULL, COLUMN_ID},
        {"inlined", NULL, COLUMN_AMOUNT, view->unit},
        {"inlined_callees"},
        {"source", "Source", COLUMN_TEXT, .spare = 1},
        {"problem"},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_ARRAY struct cost *ranked = NULL;
    array_each (line, lines) {
        arrput(ranked, line->cost);
        arrlast(ranked).key = (uint32_t)(line - lines);
    }
    costs_rank(ranked);
    size_t count = report_row_limit(view, arrlenu(ranked));
    for (size_t i = 0; i < count; i++)
        add_flat_row(lister, &table, &lines[ranked[i].key]);
    output_table(lister->out, "lines", &table);
    report_rows_left(view, lister->out, arrlenu(lines));
    explain_modules(lister, lines, ranked, count);
}

bool report_lines(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    struct lister lister CLEANUP(lister_deinit) = {view, out};
    struct line_cost *lines = line_costs(view);
    report_heading(view, out);
    if (out->format == OUTPUT_TEXT && view->selection.function && lines)
        write_listings(&lister, lines);
    else
        write_costliest(&lister, lines);
    line_costs_free(lines);
    return true;
}
