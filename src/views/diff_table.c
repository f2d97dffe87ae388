#include "views/diff.h"

static void write_heading(const struct diff *diff, struct output *out)
{
    static const char *const keys[DIFF_SIDES] = {"before", "after"};
    static const char *const titles[DIFF_SIDES] = {"Before:", "After: "};
    const struct view *first = diff->views[DIFF_BEFORE];
    uint64_t weights[] = {first->weight, diff->views[DIFF_AFTER]->weight};
    struct diff_change change = diff_change(diff, weights);
    bool json = out->format == OUTPUT_JSON;
    if (json) {
        json_put_string(&out->json, "event", profile_event_name(first->selection.event));
        json_put_string(&out->json, "unit", unit_name(first->unit));
        json_put_real(&out->json, "scale", diff->scale);
        json_put_real(&out->json, "change_percent", change.percent);
        json_put_bool(&out->json, "noise", change.is_noise);
    }
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct view *view = diff->views[side];
        output_line(
            out, "%s %s (%s) in %s %s", titles[side], quantity(view->unit, view->weight).text,
            profile_event_name(view->selection.event), quantity(UNIT_COUNT, view->samples).text,
            view->profile->info.has_calls ? "calls" : "samples");
        if (!json)
            continue;
        json_open_object(&out->json, keys[side]);
        json_put_string(&out->json, "program", view->profile->info.program);
        json_put_number(&out->json, "total", view->weight);
        json_put_number(&out->json, "samples", view->samples);
        json_close(&out->json);
    }
    if (diff->scale != 1)
        output_line(out, "Changes compare shares: later weights count %.3g times.", diff->scale);
    else
        output_line(out, "Change: %+.1f%%%s", change.percent,
                    change.is_noise ? ", within sampling noise" : "");
    output_blank_line(out);
}

static void add_measure(struct table *table, const struct diff *diff,
                        const uint64_t weights[DIFF_SIDES])
{
    struct diff_change change = diff_change(diff, weights);
    table_percent(table, change.percent);
    table_printf(table, "%s%+.1f%%", change.is_noise ? "~" : "", change.percent);
    table_percent(table, change.margin);
    table_number(table, change.is_noise);
    table_number(table, weights[DIFF_BEFORE]);
    table_number(table, weights[DIFF_AFTER]);
}

#define MEASURE_COLUMNS(key, title, unit, spare)                                          \
    {key "_change_percent", NULL, COLUMN_PERCENT}, {NULL, title, COLUMN_FIGURE},          \
        {key "_margin_percent", NULL, COLUMN_PERCENT}, {key "_noise", NULL, COLUMN_BOOL}, \
        {key "_before", "before", COLUMN_AMOUNT, unit, spare},                            \
    {                                                                                     \
        key "_after", "after", COLUMN_AMOUNT, unit, spare                                 \
    }

void diff_write(const struct diff *diff, size_t top, struct output *out)
{
    enum unit unit = diff->views[DIFF_BEFORE]->unit;
    const struct column columns[] = {
        MEASURE_COLUMNS("self", "Self", unit, 0),
        MEASURE_COLUMNS("total", "Total", unit, 1),
        {"module", "Module", COLUMN_TEXT, .spare = 2},
        {"name", "Function", COLUMN_NAME},
    };
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    AUTO_ARRAY uint32_t *order = diff_ranking(diff);
    size_t count = top ? min_u64(top, arrlenu(order)) : arrlenu(order);
    for (size_t i = 0; i < count; i++) {
        const struct diff_function *function = &diff->functions[order[i]];
        add_measure(&table, diff, function->self);
        add_measure(&table, diff, function->total);
        table_text(&table, function->module);
        table_text(&table, function->name);
    }
    write_heading(diff, out);
    output_table(out, "functions", &table);
    output_rows_left(out, arrlenu(order) - count);
    output_blank_line(out);
    output_line(out,
                "Changes are percentages of the whole %s profile; ~ marks those within "
                "sampling noise.",
                diff_base(diff) == DIFF_BEFORE ? "earlier" : "later");
}
