#include "views/coverage/reports.h"
#include "views/output.h"

static void add_ratio(struct table *table, struct coverage_ratio ratio)
{
    if (ratio.total)
        table_percent(table, coverage_rounded_down(ratio, 1000) / 10);
    else
        table_blank(table);
    table_printf(table, "%s/%s", quantity(UNIT_COUNT, ratio.covered).text,
                 quantity(UNIT_COUNT, ratio.total).text);
}

static void add_row(struct table *table, const char *name, const struct coverage_totals *totals)
{
    add_ratio(table, totals->lines);
    add_ratio(table, totals->branches);
    add_ratio(table, totals->methods);
    table_text(table, name);
}

void coverage_write_summary(const struct coverage *coverage, FILE *out)
{
    static const struct column columns[] = {
        {NULL, "Lines", COLUMN_PERCENT},    {NULL, "", COLUMN_TEXT, .spare = 1},
        {NULL, "Branches", COLUMN_PERCENT}, {NULL, "", COLUMN_TEXT, .spare = 2},
        {NULL, "Methods", COLUMN_PERCENT},  {NULL, "", COLUMN_TEXT, .spare = 3},
        {NULL, "Module", COLUMN_NAME},
    };
    AUTO_TABLE struct table table = {columns, COUNT_OF(columns)};
    array_each (module, coverage->modules)
        add_row(&table, module->name, &module->totals);
    if (arrlenu(coverage->modules) > 1)
        add_row(&table, "Total", &coverage->totals);
    struct output output;
    output_init(&output, out, OUTPUT_TEXT);
    output_table(&output, NULL, &table);
    output_finish(&output);
}
