#include "views/findings.h"
#include "views/names.h"
#include "views/reports.h"

size_t report_row_limit(const struct view *view, size_t count)
{
    return view->options.top ? min_u64(view->options.top, count) : count;
}

void report_rows_left(const struct view *view, struct output *out, size_t count)
{
    output_rows_left(out, count - report_row_limit(view, count));
}

void table_cost(struct table *table, const struct view *view, const struct cost *cost)
{
    table_percent(table, percent_of(cost->self, view->whole));
    table_number(table, cost->self);
    table_percent(table, percent_of(cost->total, view->whole));
    table_number(table, cost->total);
    table_number(table, cost->calls);
}

void report_function_table(const struct view *view, struct output *out, const struct cost *ranked,
                           size_t count)
{
    const struct column columns[] = {
        COST_COLUMNS(view),
        {"kind", "Kind", COLUMN_TEXT, .spare = 2},
        {NULL, "Module", COLUMN_TEXT, .spare = 4},
        {NULL, "Function", COLUMN_NAME},
        {"name"},
        {"module"},
        {"module_path"},
        {"module_version"},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_FREE enum code_kind *kinds = function_kinds(view);
    struct buffer label AUTO_BUFFER = {0};
    for (const struct cost *cost = ranked; cost < ranked + count; cost++) {
        const struct profile_module *module = function_module(view, cost->key);
        enum code_kind kind = kinds[cost->key];
        table_cost(&table, view, cost);
        table_text(&table,
                   kind == CODE_LABEL && out->format == OUTPUT_TEXT ? "" : code_kind_name(kind));
        table_text(&table, module->name);
        buffer_truncate(&label, 0);
        append_function_label(&label, view, cost->key, kind);
        table_text(&table, arena_copy(&table.arena, buffer_span(&label)));
        table_text(&table, function_name(view, cost->key));
        table_text(&table, module->name);
        table_text(&table, module->path);
        table_text(&table, module->version);
    }
    output_table(out, "functions", &table);
}

bool report_functions(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    AUTO_ARRAY struct cost *costs = costs_by_function(view);
    costs_rank(costs);
    report_heading(view, out);
    findings_write(view, out);
    report_function_table(view, out, costs, report_row_limit(view, arrlenu(costs)));
    report_rows_left(view, out, arrlenu(costs));
    return true;
}

bool report_modules(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    const struct column columns[] = {
        COST_COLUMNS(view),
        {"name", "Module", COLUMN_TEXT},
        {"version", "Version", COLUMN_TEXT, .spare = 2},
        {"path", "Path", COLUMN_NAME},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_ARRAY struct cost *costs = costs_by_module(view);
    costs_rank(costs);
    for (size_t i = 0; i < report_row_limit(view, arrlenu(costs)); i++) {
        const struct profile_module *module = &view->profile->modules[costs[i].key];
        table_cost(&table, view, &costs[i]);
        table_text(&table, costs[i].key ? module->name : "[no module]");
        table_text(&table, module->version);
        table_text(&table, module->path);
    }
    report_heading(view, out);
    output_table(out, "modules", &table);
    report_rows_left(view, out, arrlenu(costs));
    return true;
}

static struct cost *costs_by_thread(const struct view *view)
{
    struct cost *costs = NULL;
    for (uint32_t thread = 0; thread < arrlenu(view->profile->threads); thread++)
        arrput(costs, ((struct cost){thread}));
    array_each (sample, view->profile->samples) {
        if (costs && view_selects(view, sample)) {
            struct cost *cost = &costs[sample->thread];
            cost->seen = true;
            cost->total += sample->weight;
            cost->calls += sample->count;
        }
    }
    return costs;
}

bool report_threads(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    const struct column columns[] = {
        {"total_percent", "Total", COLUMN_PERCENT},
        {"total", "", COLUMN_AMOUNT, view->unit},
        {view->calls ? "calls" : "samples", view->calls ? "Calls" : "Samples", COLUMN_AMOUNT},
        {"pid", "PID", COLUMN_ID},
        {"process", "Process", COLUMN_NAME},
        {"tid", "TID", COLUMN_ID},
        {"name", "Thread", COLUMN_NAME},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_ARRAY struct cost *costs = costs_by_thread(view);
    costs_rank(costs);
    for (size_t i = 0; i < report_row_limit(view, arrlenu(costs)); i++) {
        const struct profile_thread *thread = &view->profile->threads[costs[i].key];
        const struct profile_process *process = &view->profile->processes[thread->process];
        table_percent(&table, percent_of(costs[i].total, view->whole));
        table_number(&table, costs[i].total);
        table_number(&table, costs[i].calls);
        table_number(&table, process->pid);
        table_text(&table, process->name);
        table_number(&table, thread->tid);
        table_text(&table, thread->name);
    }
    report_heading(view, out);
    output_table(out, "threads", &table);
    report_rows_left(view, out, arrlenu(costs));
    return true;
}
