#include "views/lines/listing.h"

#include "views/names.h"
#include "views/reports.h"

enum {
    CONTEXT_LINES = 2,
    LONGEST_GAP = 12 // more lines than this with no cost are left out
};

// A listing's columns are self and total, each as a share and an amount; the line; and the source.
static void add_blanks(struct table *table, size_t count)
{
    while (count--)
        table_blank(table);
}

static void add_share(const struct view *view, struct table *table, uint64_t weight)
{
    table_percent(table, percent_of(weight, view->whole));
    table_number(table, weight);
}

static void add_quiet_lines(const struct lister *lister, struct table *table,
                            const struct span *text, uint64_t first, uint64_t last)
{
    for (uint64_t number = first; number <= min_u64(last, arrlenu(text)); number++) {
        add_blanks(table, 4);
        add_position_cell(table, &(struct profile_frame){.line = (uint32_t)number}, false);
        add_source_cell(lister, table, text, (uint32_t)number, false);
    }
}

static void add_lines_before(const struct lister *lister, struct table *table,
                             const struct span *text, uint64_t previous, uint64_t line)
{
    uint64_t first = previous + 1;
    if (!previous || line - previous > LONGEST_GAP)
        first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    if (previous && first > previous + 1) {
        add_quiet_lines(lister, table, text, previous + 1, previous + CONTEXT_LINES);
        add_blanks(table, 4);
        table_text(table, "  ...");
        table_blank(table);
    }
    add_quiet_lines(lister, table, text, first, line - 1);
}

static void add_costly_line(const struct lister *lister, struct table *table,
                            const struct span *text, const struct line_cost *line)
{
    const struct view *view = lister->view;
    add_share(view, table, line->cost.self);
    add_share(view, table, line->cost.total);
    add_position_cell(table, line->frame, false);
    add_source_cell(lister, table, text, line->frame->line, false);
    size_t indent = 0;
    if (line->frame->line - 1 < arrlenu(text))
        indent = strspn((const char *)text[line->frame->line - 1].data, " ");
    array_each (callee, line->callees) {
        add_blanks(table, 2);
        add_share(view, table, callee->total);
        table_blank(table);
        table_printf(table, "%*s^ %s [inlined]", (int)min_u64(indent, LONGEST_SHOWN), "",
                     function_name(view, callee->function));
    }
}

static void write_file_heading(const struct lister *lister, const struct line_cost *line)
{
    const struct profile_source *source = line->frame->line ? lister_source(lister, line) : NULL;
    const char *problem = lister_problem(lister, line);
    if (source && source->text)
        output_line(lister->out, "%s (%s)", line->frame->file, source->origin);
    else if (line->frame->line)
        output_line(lister->out, "No source: %s.", *problem ? problem : line->frame->file);
    else if (*problem)
        output_line(lister->out,
                    "No lines: %s. `clrlens symbols status` lists where it was sought.", problem);
    else if (line->frame->il_offset != NO_IL_OFFSET &&
             lister->view->profile->functions[line->function].token)
        output_line(lister->out, "No lines: the PDB has none for this method.");
}

// `lines` are those of one function in one file.
static void write_listing(struct lister *lister, const struct line_cost *lines, size_t count)
{
    const struct span *text = lines->frame->line ? lister_text(lister, lines) : NULL;
    const struct column columns[] = {
        {NULL, "Self", COLUMN_PERCENT},
        {NULL, "", COLUMN_AMOUNT, lister->view->unit, 1},
        {NULL, "Total", COLUMN_PERCENT},
        {NULL, "", COLUMN_AMOUNT, lister->view->unit, 2},
        {NULL, lines->frame->line ? " Line" : "Offset", COLUMN_TEXT},
        {NULL, text ? "Source" : "", COLUMN_TEXT},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    uint64_t previous = 0;
    for (const struct line_cost *line = lines; line < lines + count; line++) {
        if (text && line->frame->line)
            add_lines_before(lister, &table, text, previous, line->frame->line);
        else if (text)
            add_quiet_lines(lister, &table, text, previous + 1,
                            previous ? previous + CONTEXT_LINES : 0);
        add_costly_line(lister, &table, text, line);
        previous = line->frame->line;
    }
    add_quiet_lines(lister, &table, text, previous + 1, previous ? previous + CONTEXT_LINES : 0);
    write_file_heading(lister, lines);
    output_table(lister->out, NULL, &table);
}

static void write_function(struct lister *lister, const struct cost *cost,
                           const struct line_cost *lines, const struct line_cost *end)
{
    const struct view *view = lister->view;
    uint64_t inlined = 0;
    const struct line_cost *stop = lines;
    for (; stop < end && stop->function == cost->key; stop++)
        inlined += stop->inlined;
    const char *module = function_module_label(view, cost->key);
    output_line(lister->out, "%s%s%s%s: %.1f%% self, %.1f%% total", function_name(view, cost->key),
                inlining_note(inlined, cost->total), *module ? " in " : "", module,
                percent_of(cost->self, view->whole), percent_of(cost->total, view->whole));
    // Positions with no line come last, and join the listing before them.
    for (const struct line_cost *next = lines; lines < stop; lines = next) {
        while (next < stop && (!next->frame->line || next->frame->file == lines->frame->file))
            next++;
        write_listing(lister, lines, (size_t)(next - lines));
    }
}

void write_listings(struct lister *lister, const struct line_cost *lines)
{
    const struct view *view = lister->view;
    AUTO_ARRAY struct cost *costs = costs_by_function(view);
    AUTO_FREE size_t *first_line = xcalloc(arrlenu(costs), sizeof *first_line);
    array_each (cost, costs)
        cost->seen = false;
    for (size_t i = arrlenu(lines); i-- > 0;) {
        costs[lines[i].function].seen = true;
        first_line[lines[i].function] = i;
    }
    costs_rank(costs);
    for (size_t i = 0; i < report_row_limit(view, arrlenu(costs)); i++) {
        if (i > 0)
            output_blank_line(lister->out);
        write_function(lister, &costs[i], lines + first_line[costs[i].key], lines + arrlenu(lines));
    }
    report_rows_left(view, lister->out, arrlenu(costs));
}
