#include "views/firefox/shared_tables.h"

#include "views/firefox/columns.h"
#include "views/names.h"

enum {
    RESOURCE_LIBRARY = 1
};

static void subset_init(struct subset *subset, size_t row_count)
{
    *subset = (struct subset){.number_of = xcalloc(row_count, sizeof(uint32_t))};
}

// Numbers the rows that are marked with anything but 0.
static void subset_number(struct subset *subset, size_t row_count)
{
    for (uint32_t row = 0; row < row_count; row++) {
        if (subset->number_of[row]) {
            arrput(subset->rows, row);
            subset->number_of[row] = (uint32_t)arrlenu(subset->rows);
        }
    }
}

static void subset_deinit(struct subset *subset)
{
    arrfree(subset->rows);
    free(subset->number_of);
}

// -1 for a row that is not written.
static void put_position(struct json_writer *json, const struct subset *subset, uint32_t row)
{
    json_put_signed(json, NULL, (int64_t)subset->number_of[row] - 1);
}

void shared_tables_init(struct shared_tables *shared, const struct view *view)
{
    const struct profile *profile = view->profile;
    *shared = (struct shared_tables){view};
    subset_init(&shared->stacks, arrlenu(profile->stacks));
    subset_init(&shared->frames, arrlenu(profile->frames));
    subset_init(&shared->functions, arrlenu(profile->functions));
    subset_init(&shared->modules, arrlenu(profile->modules));
    for (size_t stack = 1; stack < arrlenu(profile->stacks); stack++) {
        shared->stacks.number_of[stack] = view->reached[stack];
        shared->frames.number_of[profile->stacks[stack].frame] |= view->reached[stack];
    }
    subset_number(&shared->stacks, arrlenu(profile->stacks));
    subset_number(&shared->frames, arrlenu(profile->frames));
    array_each (frame, shared->frames.rows) {
        uint32_t function = view->function_of[*frame], module = profile->functions[function].module;
        shared->functions.number_of[function] = 1;
        shared->modules.number_of[module] = module != 0;
    }
    subset_number(&shared->functions, arrlenu(profile->functions));
    subset_number(&shared->modules, arrlenu(profile->modules));
}

void shared_tables_deinit(struct shared_tables *shared)
{
    subset_deinit(&shared->stacks);
    subset_deinit(&shared->frames);
    subset_deinit(&shared->functions);
    subset_deinit(&shared->modules);
    string_numbers_deinit(&shared->strings);
}

// `value` is JSON.
static void constant_columns(struct json_writer *json, size_t count, const char *value,
                             const char *const *keys)
{
    for (; *keys; keys++)
        COLUMN(*keys, count, json_put_raw(json, NULL, value));
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void put_if(struct json_writer *json, bool is_present, uint64_t value)
{
    if (is_present)
        json_put_number(json, NULL, value);
    else
        json_put_null(json, NULL);
}

static void put_string_number(struct json_writer *json, struct shared_tables *shared,
                              const char *text)
{
    json_put_number(json, NULL, string_number(&shared->strings, text));
}

// How many rows back the stack's caller is, or 0 at a root.
static uint32_t prefix_offset(const struct shared_tables *shared, uint32_t stack)
{
    uint32_t parent = shared->view->profile->stacks[stack].parent;
    return parent ? shared->stacks.number_of[stack] - shared->stacks.number_of[parent] : 0;
}

static void write_stacks(const struct shared_tables *shared, struct json_writer *json)
{
    const struct profile_stack *stacks = shared->view->profile->stacks;
    const uint32_t *rows = shared->stacks.rows;
    size_t count = arrlenu(rows);
    open_table(json, "stackTable", count);
    COLUMN("prefixOffset", count, json_put_number(json, NULL, prefix_offset(shared, rows[i])));
    COLUMN("frame", count, put_position(json, &shared->frames, stacks[rows[i]].frame));
    json_close(json);
}

static void write_frames(const struct shared_tables *shared, struct json_writer *json)
{
    const struct profile_frame *frames = shared->view->profile->frames;
    const uint32_t *rows = shared->frames.rows;
    size_t count = arrlenu(rows);
    open_table(json, "frameTable", count);
    COLUMN("func", count,
           put_position(json, &shared->functions, shared->view->function_of[rows[i]]));
    COLUMN("category", count, json_put_number(json, NULL, frames[rows[i]].kind));
    COLUMN("line", count, put_if(json, frames[rows[i]].line, frames[rows[i]].line));
    constant_columns(json, count, "-1", KEYS("address"));
    constant_columns(json, count, "0", KEYS("inlineDepth", "subcategory", "innerWindowID"));
    constant_columns(json, count, "null", KEYS("nativeSymbol", "column", "originalLocation"));
    json_close(json);
}

// By function: one of its frames, with a file if any has one. The caller frees it.
static struct profile_frame *typical_frames(const struct shared_tables *shared)
{
    const struct view *view = shared->view;
    struct profile_frame *typical = xcalloc(arrlenu(view->profile->functions), sizeof *typical);
    array_each (row, shared->frames.rows) {
        struct profile_frame *frame = &typical[view->function_of[*row]];
        if (!frame->file || !*frame->file)
            *frame = view->profile->frames[*row];
    }
    return typical;
}

static void put_function_name(struct json_writer *json, struct shared_tables *shared,
                              uint32_t function, enum code_kind kind)
{
    struct buffer label AUTO_BUFFER = {0};
    append_function_label(&label, shared->view, function, kind);
    put_string_number(json, shared, buffer_text(&label));
}

static void put_source(struct json_writer *json, struct string_numbers *sources, const char *file)
{
    put_if(json, *file, *file ? string_number(sources, file) : 0);
}

static void write_functions(struct shared_tables *shared, struct json_writer *json)
{
    const struct profile_function *functions = shared->view->profile->functions;
    AUTO_FREE struct profile_frame *typical = typical_frames(shared);
    struct string_numbers sources CLEANUP(string_numbers_deinit) = {0};
    const uint32_t *rows = shared->functions.rows;
    size_t count = arrlenu(rows);
    open_table(json, "funcTable", count);
    COLUMN("name", count, put_function_name(json, shared, rows[i], typical[rows[i]].kind));
    COLUMN("resource", count, put_position(json, &shared->modules, functions[rows[i]].module));
    COLUMN("source", count, put_source(json, &sources, typical[rows[i]].file));
    constant_columns(json, count, "false", KEYS("isJS", "relevantForJS"));
    constant_columns(json, count, "null", KEYS("lineNumber", "columnNumber", "originalLocation"));
    json_close(json);

    count = string_count(&sources);
    open_table(json, "sources", count);
    COLUMN("filename", count, put_string_number(json, shared, string_at(&sources, i)));
    constant_columns(json, count, "1", KEYS("startLine", "startColumn"));
    constant_columns(json, count, "null", KEYS("id", "sourceMapURL", "content"));
    json_close(json);
}

// Each is the library of the same number.
static void write_resources(struct shared_tables *shared, struct json_writer *json)
{
    const uint32_t *rows = shared->modules.rows;
    size_t count = arrlenu(rows);
    open_table(json, "resourceTable", count);
    COLUMN("lib", count, json_put_number(json, NULL, i));
    COLUMN("name", count, put_string_number(json, shared, shared->view->module_labels[rows[i]]));
    COLUMN("type", count, json_put_number(json, NULL, RESOURCE_LIBRARY));
    constant_columns(json, count, "null", KEYS("host"));
    json_close(json);
}

static void write_empty_table(struct json_writer *json, const char *key, const char *const *columns)
{
    open_table(json, key, 0);
    constant_columns(json, 0, "", columns);
    json_close(json);
}

static void put_library(struct json_writer *json, const struct profile_module *module)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", module->name);
    json_put_string(json, "debugName", module->name);
    json_put_string(json, "path", module->path);
    json_put_string(json, "debugPath", module->path);
    json_put_string(json, "breakpadId", "");
    json_put_string(json, "codeId", module->identity.id);
    json_put_string(json, "arch", "");
    json_close(json);
}

void shared_tables_write(struct shared_tables *shared, struct json_writer *json)
{
    COLUMN("libs", arrlenu(shared->modules.rows),
           put_library(json, &shared->view->profile->modules[shared->modules.rows[i]]));
    json_open_object(json, "shared");
    write_stacks(shared, json);
    write_frames(shared, json);
    write_functions(shared, json);
    write_resources(shared, json);
    write_empty_table(json, "nativeSymbols", KEYS("address", "functionSize", "libIndex", "name"));
    write_empty_table(json, "sourceLocationTable", KEYS("source", "line", "column"));
    COLUMN("stringArray", string_count(&shared->strings),
           json_put_string(json, NULL, string_at(&shared->strings, i)));
    json_close(json);
}
