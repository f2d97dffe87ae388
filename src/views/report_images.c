#include "views/report_images.h"

#include "views/names.h"
#include "views/runtime_activity.h"

enum {
    OUTCOME_COUNT = METHOD_ADDITIONAL + 1
};

struct image_row {
    const struct profile_module *module;
    uint64_t methods[OUTCOME_COUNT], jit_time[OUTCOME_COUNT];
    struct profile_method_load *loads; // with --methods
};

const char *image_use_name(enum image_use use)
{
    static const char *const names[] = {
        [IMAGE_NONE] = "none", [IMAGE_USED] = "used", [IMAGE_REFUSED] = "refused"};
    return names[use];
}

// What an image would have saved; a hot method is compiled again whether or not it has one.
static uint64_t first_jit_time(const struct image_row *row)
{
    return row->jit_time[METHOD_REJECTED] + row->jit_time[METHOD_COMPILED] +
           row->jit_time[METHOD_ADDITIONAL];
}

static int compare_rows(const void *first, const void *second)
{
    const struct image_row *a = first, *b = second;
    int refused = (b->module->image.use == IMAGE_REFUSED) - (a->module->image.use == IMAGE_REFUSED);
    int cost = compare_u64(first_jit_time(b), first_jit_time(a));
    int name = strcmp(a->module->name, b->module->name);
    return refused ? refused : cost ? cost : name ? name : (int)(a->module - b->module);
}

static int compare_loads(const void *first, const void *second)
{
    const struct profile_method_load *a = first, *b = second;
    return a->duration != b->duration ? compare_u64(b->duration, a->duration)
                                      : compare_u64(a->time, b->time);
}

static struct image_row *gather(const struct profile *profile, const char *pattern,
                                bool with_methods)
{
    struct image_row *rows = NULL;
    AUTO_FREE size_t *place_of = xcalloc(arrlenu(profile->modules), sizeof *place_of);
    array_each (module, profile->modules) {
        if (!*module->image.reason ||
            (pattern && !module_fits(profile, (uint32_t)(module - profile->modules), pattern)))
            continue;
        arrput(rows, (struct image_row){module});
        place_of[module - profile->modules] = arrlenu(rows);
    }
    array_each (load, profile->method_loads) {
        size_t place = place_of[profile->functions[load->function].module];
        if (!place)
            continue;
        struct image_row *row = &rows[place - 1];
        row->methods[load->outcome]++;
        row->jit_time[load->outcome] += load->duration;
        if (with_methods)
            arrput(row->loads, *load);
    }
    array_each (row, rows)
        array_sort(row->loads, compare_loads);
    array_sort(rows, compare_rows);
    return rows;
}

static void write_methods(const struct profile *profile, const struct image_row *row,
                          struct output *out)
{
    static const struct column columns[] = {
        {"outcome", "Code", COLUMN_TEXT},
        {"jit_time", "JIT time", COLUMN_AMOUNT, UNIT_NANOSECONDS},
        {"name", "Method", COLUMN_NAME}};
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    array_each (load, row->loads) {
        table_text(&table, method_outcome_name(load->outcome));
        if (load->outcome == METHOD_PRECOMPILED)
            table_blank(&table);
        else
            table_number(&table, load->duration);
        table_text(&table, profile->functions[load->function].name);
    }
    output_table(out, "methods", &table);
}

static void write_json(const struct profile *profile, const struct image_row *rows,
                       bool with_methods, struct output *out)
{
    struct json_writer *json = &out->json;
    json_open_array(json, "modules");
    array_each (row, rows) {
        const struct profile_image *image = &row->module->image;
        AUTO_FREE char *version = xasprintf("%u.%u", image->major_version, image->minor_version);
        json_open_object(json, NULL);
        json_put_string(json, "name", row->module->name);
        json_put_string(json, "path", row->module->path);
        json_put_string(json, "native_image", image_use_name(image->use));
        json_put_string(json, "reason", image->reason);
        json_put_string(json, "remedy", image->remedy);
        json_put_number(json, "size", row->module->size);
        json_put_string(json, "format_version", image->major_version ? version : "");
        json_put_string(json, "target", image->target);
        json_put_number(json, "precompiled", row->methods[METHOD_PRECOMPILED]);
        json_put_number(json, "rejected", row->methods[METHOD_REJECTED]);
        json_put_number(json, "compiled", row->methods[METHOD_COMPILED]);
        json_put_number(json, "recompiled", row->methods[METHOD_RECOMPILED]);
        json_put_number(json, "jit_time", first_jit_time(row));
        json_put_number(json, "recompile_time", row->jit_time[METHOD_RECOMPILED]);
        if (with_methods)
            write_methods(profile, row, out);
        json_close(json);
    }
    json_close(json);
}

static const char *place_of_module(const struct profile_module *module)
{
    return *module->path ? module->path : module->name;
}

static void write_overview(const struct image_row *rows, struct output *out)
{
    static const struct column columns[] = {{NULL, "Image", COLUMN_TEXT},
                                            {NULL, "Precompiled", COLUMN_AMOUNT},
                                            {NULL, "Rejected", COLUMN_AMOUNT},
                                            {NULL, "Compiled", COLUMN_AMOUNT},
                                            {NULL, "JIT time", COLUMN_AMOUNT, UNIT_NANOSECONDS},
                                            {NULL, "Size", COLUMN_AMOUNT, UNIT_BYTES, .spare = 2},
                                            {NULL, "Format", COLUMN_TEXT, .spare = 1},
                                            {NULL, "Module", COLUMN_NAME}};
    struct table table AUTO_TABLE = {columns, COUNT_OF(columns)};
    size_t uses[IMAGE_REFUSED + 1] = {0};
    uint64_t jit_time = 0;
    array_each (row, rows) {
        const struct profile_image *image = &row->module->image;
        uses[image->use]++;
        jit_time += first_jit_time(row);
        table_text(&table, image_use_name(image->use));
        for (int outcome = METHOD_PRECOMPILED; outcome <= METHOD_COMPILED; outcome++)
            table_number(&table, row->methods[outcome]);
        table_number(&table, first_jit_time(row));
        table_number(&table, row->module->size);
        if (image->major_version)
            table_printf(&table, "%u.%u %s", image->major_version, image->minor_version,
                         image->target);
        else
            table_blank(&table);
        table_text(&table, place_of_module(row->module));
    }
    output_line(out,
                "Native images: %zu used, %zu refused, and %zu without one. Compiling methods "
                "before their first call took %s.",
                uses[IMAGE_USED], uses[IMAGE_REFUSED], uses[IMAGE_NONE],
                quantity(UNIT_NANOSECONDS, jit_time).text);
    output_blank_line(out);
    output_table(out, "modules", &table);
}

// Each reason is given once, since one setting can refuse every image.
static void write_reasons(const struct image_row *rows, struct output *out)
{
    enum {
        NAMES_SHOWN = 5
    };
    AUTO_ARRAY const char **given = NULL;
    array_each (row, rows) {
        const struct profile_image *image = &row->module->image;
        bool is_new = image->use != IMAGE_USED;
        array_each (reason, given)
            is_new &= strcmp(*reason, image->reason) != 0;
        if (!is_new)
            continue;
        arrput(given, image->reason);
        struct buffer names AUTO_BUFFER = {0};
        size_t count = 0;
        array_each (other, rows)
            if (strcmp(other->module->image.reason, image->reason) == 0 && count++ < NAMES_SHOWN)
                buffer_printf(&names, "%s%s", count > 1 ? ", " : "", other->module->name);
        if (count > NAMES_SHOWN)
            buffer_printf(&names, " and %zu more", count - NAMES_SHOWN);
        output_blank_line(out);
        output_line(out, "%s: %s", image->use == IMAGE_REFUSED ? "Refused" : "No image",
                    buffer_text(&names));
        output_line(out, "  Why: %s.", image->reason);
        if (*image->remedy)
            output_line(out, "  Remedy: %s.", image->remedy);
    }
}

static void write_text(const struct profile *profile, const struct image_row *rows,
                       struct output *out)
{
    write_overview(rows, out);
    write_reasons(rows, out);
    array_each (row, rows) {
        if (!row->loads)
            continue;
        output_blank_line(out);
        output_line(out, "%s", place_of_module(row->module));
        write_methods(profile, row, out);
    }
}

bool report_images(const struct profile *profile, const char *pattern, bool with_methods,
                   struct output *out, struct error *error)
{
    AUTO_ARRAY struct image_row *rows = gather(profile, pattern, with_methods);
    if (!rows && pattern)
        return error_set(error, "no .NET module's name holds '%s'", pattern);
    if (!rows)
        return error_set(error, "this recording has no verdict on any .NET module");
    if (out->format == OUTPUT_JSON)
        write_json(profile, rows, with_methods, out);
    else
        write_text(profile, rows, out);
    array_each (row, rows)
        arrfree(row->loads);
    return true;
}
