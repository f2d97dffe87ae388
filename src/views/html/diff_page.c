// The data of the differential page. web/diff/comparison.js is its reader.
#include "views/html/html.h"
#include "views/html/page.h"

static const char *const side_names[DIFF_SIDES] = {"before", "after"};

// The page applies the noise rule itself, because an inverted graph has nodes of its own.
static void add_sides(struct json_writer *json, const struct diff *diff)
{
    char scale[32];
    snprintf(scale, sizeof scale, "%.17g", diff->scale);
    json_put_raw(json, "scale", scale);
    json_put_real(json, "sigmas", DIFF_NOISE_SIGMAS);
    json_put_string(json, "event", profile_event_name(diff->views[DIFF_BEFORE]->selection.event));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct view *view = diff->views[side];
        json_open_object(json, side_names[side]);
        json_put_string(json, "program", view->profile->info.program);
        json_put_number(json, "whole", view->whole);
        json_put_real(json, "sampleWeight", diff->sample_weight[side]);
        json_close(json);
    }
}

static void add_functions(struct json_writer *json, const struct diff *diff)
{
    json_open_array(json, "functions");
    array_each (function, diff->functions) {
        json_open_object(json, NULL);
        json_put_string(json, "name", function->name);
        json_put_string(json, "module", function->module);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
            json_open_object(json, side_names[side]);
            json_put_number(json, "self", function->self[side]);
            json_put_number(json, "total", function->total[side]);
            json_close(json);
        }
        json_close(json);
    }
    json_close(json);
}

struct tree_columns {
    struct page_tree tree;
    struct page_column self[DIFF_SIDES];
};

// A frame on this page is a function's index plus one.
static void add_node(void *context, const struct diff_node *node)
{
    struct tree_columns *columns = context;
    page_tree_add(&columns->tree, node->depth + 1, node->function + 1);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        column_put(&columns->self[side], node->self[side]);
}

static void add_tree(struct page *page, const struct diff *diff)
{
    struct tree_columns columns = {0};
    page_tree_init(&columns.tree);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        column_put(&columns.self[side], 0); // the root's
    diff_visit_tree(diff, add_node, &columns);
    page_take_tree(page, "stack", &columns.tree);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        page_take_column(page, "stack", side_names[side], &columns.self[side]);
}

void diff_write_html(const struct diff *diff, FILE *stream)
{
    struct page page;
    page_init(&page);
    add_sides(&page.json, diff);
    add_functions(&page.json, diff);
    add_tree(&page, diff);
    page_finish(&page, diff_template, stream);
}
