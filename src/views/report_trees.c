#include "views/call_tree.h"
#include "views/names.h"
#include "views/reports.h"

struct tree_rows {
    const struct view *view;
    struct table table;
    struct buffer label;
};

static void add_row(void *context, const struct tree_node *node)
{
    struct tree_rows *rows = context;
    const struct view *view = rows->view;
    struct table *table = &rows->table;
    table_cost(table, view, &(struct cost){.self = node->self, node->total, node->calls});
    table_number(table, node->depth);
    buffer_truncate(&rows->label, 0);
    append_function_label(&rows->label, view, node->key, view->profile->frames[node->frame].kind);
    buffer_string(&rows->label, inlining_note(node->inlined, node->total));
    table_text(table, arena_copy(&table->arena, buffer_span(&rows->label)));
    table_text(table, function_name(view, node->key));
    table_text(table, function_module(view, node->key)->name);
    table_text(table, function_module(view, node->key)->path);
    table_number(table, node->inlined);
}

static void write_tree(const struct view *view, struct output *out, bool upward)
{
    const struct column columns[] = {
        COST_COLUMNS(view),
        {"depth", .type = COLUMN_DEPTH},
        {NULL, upward ? "Function, then its callers" : "Function, then what it calls", COLUMN_NAME},
        {"name"},
        {"module"},
        {"module_path"},
        {"inlined", NULL, COLUMN_AMOUNT},
    };
    struct tree_rows rows = {view, {columns, COUNT_OF(columns)}};
    double least = (double)view->weight * view->options.min_percent / 100;
    call_tree_visit(view,
                    &(struct tree_request){
                        .key_of = view->function_of,
                        .key_count = arrlenu(view->profile->functions),
                        .upward = upward,
                        .from_match = view->selection.function != NULL,
                        .least = least < (double)view->weight ? (uint64_t)least : view->weight,
                        .visit = add_row,
                        .context = &rows,
                    });
    report_heading(view, out);
    output_table(out, upward ? "callers" : "tree", &rows.table);
    if (view->options.min_percent > 0)
        output_line(out, "Branches under %g%% are left out; --min 0 shows all.",
                    view->options.min_percent);
    table_deinit(&rows.table);
    buffer_deinit(&rows.label);
}

bool report_tree(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    write_tree(view, out, false);
    return true;
}

bool report_callers(const struct view *view, struct output *out, struct error *error)
{
    (void)error;
    write_tree(view, out, true);
    return true;
}
