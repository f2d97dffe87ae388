#include "views/report_lines.h"

#include "base/text.h"
#include "views/line_costs.h"
#include "views/names.h"
#include "views/reports.h"
#include <inttypes.h>

enum {
    CONTEXT_LINES = 2,
    LONGEST_GAP = 12, // more lines than this with no cost are left out
    LONGEST_SHOWN = 200,
    TAB_WIDTH = 4
};

struct line_index {
    const struct profile_source *key;
    struct span *value; // stb_ds array of its lines
};

struct lister {
    const struct view *view;
    struct output *out;
    struct line_index *indexes; // stb_ds table
};

static const struct profile_source *source_of(const struct lister *lister,
                                              const struct line_cost *line)
{
    uint32_t module = lister->view->profile->functions[line->frame->function].module;
    return profile_symbols_source(lister->view->symbols, module, line->frame->file);
}

// The lines of the file that holds a position, as an stb_ds array; NULL without its text.
static const struct span *text_of(struct lister *lister, const struct line_cost *line)
{
    const struct profile_source *source = source_of(lister, line);
    if (!source || !source->text)
        return NULL;
    if (hmgeti(lister->indexes, source) < 0) {
        struct span *lines = NULL;
        for (const char *at = source->text; *at; at += *at == '\n') {
            arrput(lines, span_of(at, strcspn(at, "\n")));
            at += arrlast(lines).size;
        }
        hmput(lister->indexes, source, lines);
    }
    return hmget(lister->indexes, source);
}

static struct span trim_start(struct span text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = span_of(text.data + 1, text.size - 1);
    return text;
}

// Only JSON takes a line as it is.
static void add_source_cell(const struct lister *lister, struct table *table,
                            const struct span *text, uint32_t number, bool trimmed)
{
    if (number - 1 >= arrlenu(text)) {
        table_blank(table);
        return;
    }
    struct span line = trimmed ? trim_start(text[number - 1]) : text[number - 1];
    enum output_format format = lister->out->format;
    AUTO_BUFFER struct buffer cell = {0};
    for (size_t i = 0; i < line.size; i++) {
        bool starts_character = (line.data[i] & 0xc0) != 0x80;
        if (format == OUTPUT_TEXT && cell.size >= LONGEST_SHOWN && starts_character) {
            buffer_string(&cell, "...");
            break;
        }
        if (line.data[i] == '\t' && format != OUTPUT_JSON)
            buffer_printf(&cell, "%*s", (int)(TAB_WIDTH - cell.size % TAB_WIDTH), "");
        else
            buffer_u8(&cell, line.data[i]);
    }
    table_text(table, arena_copy(&table->arena, buffer_span(&cell)));
}

static void add_position_cell(struct table *table, const struct profile_frame *frame,
                              bool with_file)
{
    if (frame->line && with_file)
        table_printf(table, "%s:%" PRIu32, path_file_name(frame->file), frame->line);
    else if (frame->line)
        table_printf(table, "%5" PRIu32, frame->line);
    else if (frame->il_offset != NO_IL_OFFSET)
        table_printf(table, "IL_%04" PRIx32, (uint32_t)frame->il_offset);
    else if (frame->address)
        table_printf(table, "0x%" PRIx64, frame->address);
    else
        table_text(table, with_file ? "" : "    ?");
}

static void add_optional_number(struct table *table, bool known, uint64_t value)
{
    if (known)
        table_number(table, value);
    else
        table_blank(table);
}

// Why a position has no line or no text; "" when it has both, or nothing could supply them.
static const char *problem_of(const struct lister *lister, const struct line_cost *line)
{
    if (!line->frame->line)
        return lister->view->symbols
            ->missing[lister->view->profile->functions[line->function].module];
    const struct profile_source *source = source_of(lister, line);
    return source ? source->problem : "";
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
    add_source_cell(lister, table, text_of(lister, line), frame->line, text);
    table_text(table, problem_of(lister, line));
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
        if (line->frame->line || told[module] || !*problem_of(lister, line))
            continue;
        if (!any)
            output_blank_line(lister->out);
        any = told[module] = true;
        output_line(lister->out, "No lines for %s: %s.", view->module_labels[module],
                    problem_of(lister, line));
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
    const struct profile_source *source = line->frame->line ? source_of(lister, line) : NULL;
    const char *problem = problem_of(lister, line);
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
    const struct span *text = lines->frame->line ? text_of(lister, lines) : NULL;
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
                !inlined                 ? ""
                : inlined >= cost->total ? " [inlined]"
                                         : " [partly inlined]",
                *module ? " in " : "", module, percent_of(cost->self, view->whole),
                percent_of(cost->total, view->whole));
    // Positions with no line come last, and join the listing before them.
    for (const struct line_cost *next = lines; lines < stop; lines = next) {
        while (next < stop && (!next->frame->line || next->frame->file == lines->frame->file))
            next++;
        write_listing(lister, lines, (size_t)(next - lines));
    }
}

static void write_functions(struct lister *lister, const struct line_cost *lines)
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

bool report_lines(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    struct lister lister = {view, out};
    struct line_cost *lines = line_costs(view);
    report_heading(view, out);
    if (out->format == OUTPUT_TEXT && view->selection.function && lines)
        write_functions(&lister, lines);
    else
        write_costliest(&lister, lines);
    line_costs_free(lines);
    for (size_t i = 0; i < hmlenu(lister.indexes); i++)
        arrfree(lister.indexes[i].value);
    hmfree(lister.indexes);
    return true;
}
