// The data of the coverage page. web/coverage/model.js describes it.
#include "views/html/html.h"
#include "views/html/page.h"

static void add_ratio(struct json_writer *json, const char *key, struct coverage_ratio ratio)
{
    json_open_array(json, key);
    json_put_number(json, NULL, ratio.covered);
    json_put_number(json, NULL, ratio.total);
    json_close(json);
}

static void add_totals(struct json_writer *json, const struct coverage_totals *totals)
{
    add_ratio(json, "lines", totals->lines);
    add_ratio(json, "branches", totals->branches);
    add_ratio(json, "methods", totals->methods);
}

static void add_file(struct json_writer *json, const struct coverage_file *file)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", file->path);
    json_put_string(json, "source", file->source);
    add_totals(json, &file->totals);
    json_open_array(json, "marks");
    array_each (line, file->lines) {
        json_open_array(json, NULL);
        json_put_number(json, NULL, line->number);
        json_put_number(json, NULL, line->hits);
        add_ratio(json, NULL, line->branches);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

static void add_class(struct json_writer *json, const struct coverage_class *class)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", class->name);
    add_totals(json, &class->totals);
    json_open_array(json, "members");
    array_each (method, class->methods) {
        json_open_object(json, NULL);
        json_put_string(json, "name", method->name);
        json_put_string(json, "notRewritten", method->not_rewritten);
        json_put_number(json, "file", method->file);
        json_put_number(json, "line", method->line);
        json_put_number(json, "complexity", method->complexity);
        add_totals(json, &method->totals);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

void coverage_write_html(const struct coverage *coverage, FILE *stream)
{
    struct page page;
    page_init(&page);
    struct json_writer *json = &page.json;
    json_put_bool(json, "hasCounts", coverage->has_counts);
    json_put_number(json, "unixSeconds", coverage->unix_seconds);
    add_totals(json, &coverage->totals);
    json_put_number(json, "linesNotMeasured", coverage->unmeasured_line_count);
    json_open_array(json, "notMeasured");
    array_each (name, coverage->not_measured)
        json_put_string(json, NULL, *name);
    json_close(json);
    json_open_array(json, "files");
    array_each (file, coverage->files)
        add_file(json, file);
    json_close(json);
    json_open_array(json, "modules");
    array_each (module, coverage->modules) {
        json_open_object(json, NULL);
        json_put_string(json, "name", module->name);
        add_totals(json, &module->totals);
        json_open_array(json, "classes");
        array_each (class, module->classes)
            add_class(json, class);
        json_close(json);
        json_close(json);
    }
    json_close(json);
    page_finish(&page, coverage_template, stream);
}
