// Coverage as JSON, written and read. docs/coverage.md describes it.
#include "formats/json.h"
#include "views/coverage/file_pairing.h"
#include "views/coverage/gather.h"
#include "views/coverage/merger.h"
#include "views/coverage/reports.h"
#include "views/json_writer.h"

enum {
    POINT_FIELDS = 7,
    BRANCH_FIELDS = 6
};

static void write_row(struct json_writer *json, const uint64_t *fields, size_t count)
{
    json_open_array(json, NULL);
    for (size_t i = 0; i < count; i++)
        json_put_number(json, NULL, min_u64(fields[i], INT64_MAX));
    json_close(json);
}

static void write_totals(struct json_writer *json, const struct coverage_totals *totals)
{
    const struct coverage_ratio ratios[] = {totals->lines, totals->branches, totals->methods};
    const char *const keys[] = {"lines", "branches", "methods"};
    json_open_object(json, "totals");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_open_object(json, keys[i]);
        json_put_number(json, "covered", ratios[i].covered);
        json_put_number(json, "total", ratios[i].total);
        json_close(json);
    }
    json_close(json);
}

static void write_method(struct json_writer *json, const struct coverage_class *type,
                         const struct coverage_method *method)
{
    json_open_object(json, NULL);
    json_put_string(json, "class", type->name);
    json_put_string(json, "name", method->name);
    json_put_string(json, "key", method->key);
    json_put_number(json, "token", method->token);
    json_put_number(json, "traits", method->traits);
    json_put_number(json, "hits", min_u64(method->hits, INT64_MAX));
    json_put_string(json, "not_rewritten", method->not_rewritten);
    if (method->is_partial)
        json_put_bool(json, "is_partial", true);
    json_open_array(json, "points");
    array_each (point, method->points)
        write_row(json,
                  (uint64_t[]){point->file, point->il_offset, point->start_line, point->end_line,
                               point->start_column, point->end_column, point->hits},
                  POINT_FIELDS);
    json_close(json);
    json_open_array(json, "branches");
    array_each (branch, method->branches)
        write_row(json,
                  (uint64_t[]){branch->file, branch->line, branch->il_offset, branch->target_offset,
                               branch->way, branch->hits},
                  BRANCH_FIELDS);
    json_close(json);
    json_close(json);
}

void coverage_write_json(const struct coverage *coverage, FILE *out)
{
    struct json_writer json = {.stream = out};
    json_open_object(&json, NULL);
    json_put_number(&json, "version", COVERAGE_JSON_VERSION);
    json_put_bool(&json, "has_counts", coverage->has_counts);
    write_totals(&json, &coverage->totals);
    json_open_array(&json, "not_measured");
    array_each (name, coverage->not_measured)
        json_put_string(&json, NULL, *name);
    json_close(&json);
    json_open_array(&json, "files");
    array_each (file, coverage->files) {
        json_open_object(&json, NULL);
        json_put_string(&json, "path", file->path);
        json_put_string(&json, "checksum", file->checksum);
        write_totals(&json, &file->totals);
        json_open_array(&json, "lines_not_measured");
        array_each (number, file->unmeasured_lines)
            json_put_number(&json, NULL, *number);
        json_close(&json);
        json_close(&json);
    }
    json_close(&json);
    json_open_array(&json, "modules");
    array_each (module, coverage->modules) {
        json_open_object(&json, NULL);
        json_put_string(&json, "name", module->name);
        json_put_string(&json, "path", module->path);
        write_totals(&json, &module->totals);
        json_open_array(&json, "methods");
        array_each (type, module->classes)
            array_each (method, type->methods)
                write_method(&json, type, method);
        json_close(&json);
        json_close(&json);
    }
    json_close(&json);
    json_close(&json);
    json_finish(&json);
}

struct reader {
    struct coverage_merger merger;
    uint32_t *files; // from the JSON's indexes to the model's
};

// The first field is a file, which is translated, and the last is hits.
static bool read_row(const struct reader *reader, const struct json_value *row, size_t count,
                     uint32_t *fields, uint64_t *hits)
{
    if (json_item_count(row) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        if (!json_as_integer(json_item(row, i), &value) || value < 0 ||
            (i + 1 < count && value > INT32_MAX))
            return false;
        fields[i] = (uint32_t)value;
        *hits = (uint64_t)value;
    }
    if (fields[0] >= arrlenu(reader->files))
        return false;
    fields[0] = reader->files[fields[0]];
    return true;
}

static bool read_hits(const struct reader *reader, const struct json_value *points,
                      const struct json_value *branches, struct coverage_method *method)
{
    uint32_t f[POINT_FIELDS];
    uint64_t hits;
    for (size_t i = 0; i < json_item_count(points); i++) {
        if (!read_row(reader, json_item(points, i), POINT_FIELDS, f, &hits) ||
            f[3] - f[2] >= LONGEST_STATEMENT)
            return false;
        arrput(method->points, ((struct coverage_point){f[0], f[1], f[2], f[3], (uint16_t)f[4],
                                                        (uint16_t)f[5], hits}));
    }
    for (size_t i = 0; i < json_item_count(branches); i++) {
        if (!read_row(reader, json_item(branches, i), BRANCH_FIELDS, f, &hits) ||
            (f[4] != 0 && (i == 0 || f[4] != arrlast(method->branches).way + 1)))
            return false;
        arrput(method->branches, ((struct coverage_branch){f[0], f[1], f[2], f[3], f[4], hits}));
    }
    return method->points;
}

static bool read_module(struct reader *reader, const struct json_value *module)
{
    const char *name = json_member_text(module, "name"), *path = json_member_text(module, "path");
    const struct json_value *methods = json_member(module, "methods");
    if (!name || !path || !methods)
        return false;
    for (size_t i = 0; i < json_item_count(methods); i++) {
        const struct json_value *item = json_item(methods, i);
        const struct json_value *branches = json_member(item, "branches");
        const char *class_name = json_member_text(item, "class");
        struct coverage_method method = {.name = json_member_text(item, "name"),
                                         .key = json_member_text(item, "key"),
                                         .not_rewritten = json_member_text(item, "not_rewritten")};
        json_as_bool(json_member(item, "is_partial"), &method.is_partial);
        int64_t token, traits;
        if (!class_name || !method.name || !method.key || !method.not_rewritten || !branches ||
            !json_as_integer(json_member(item, "token"), &token) ||
            !json_as_integer(json_member(item, "traits"), &traits) ||
            !read_hits(reader, json_member(item, "points"), branches, &method)) {
            arrfree(method.points);
            arrfree(method.branches);
            return false;
        }
        method.token = (uint32_t)token;
        method.traits = (uint32_t)traits;
        merger_add(&reader->merger, name, path, class_name, &method);
    }
    return true;
}

// For each file of the JSON, the model's file in which one of its methods is already, or NO_ROW.
static uint32_t *files_by_methods(struct reader *reader, const struct json_value *modules,
                                  size_t file_count)
{
    uint32_t *found = NULL;
    while (arrlenu(found) < file_count)
        arrput(found, NO_ROW);
    for (size_t i = 0; i < json_item_count(modules); i++) {
        const char *name = json_member_text(json_item(modules, i), "name");
        const struct json_value *methods = json_member(json_item(modules, i), "methods");
        for (size_t j = 0; name && j < json_item_count(methods); j++) {
            const struct json_value *method = json_item(methods, j);
            const char *class_name = json_member_text(method, "class");
            const char *key = json_member_text(method, "key");
            int64_t file;
            if (class_name && key &&
                json_as_integer(json_item(json_item(json_member(method, "points"), 0), 0), &file) &&
                (uint64_t)file < file_count && found[file] == NO_ROW)
                found[file] = merger_file_of_method(&reader->merger, name, class_name, key);
        }
    }
    return found;
}

static bool read_unmeasured_lines(const struct json_value *numbers, struct coverage_file *file)
{
    for (size_t i = 0; i < json_item_count(numbers); i++) {
        int64_t number;
        if (!json_as_integer(json_item(numbers, i), &number) || number < 0 || number > INT32_MAX)
            return false;
        arrput(file->unmeasured_lines, (uint32_t)number);
    }
    return true;
}

static bool read_files(struct reader *reader, const struct json_value *files,
                       const struct json_value *modules, struct error *error)
{
    size_t known_files = arrlenu(reader->merger.coverage->files);
    AUTO_ARRAY uint32_t *by_methods = files_by_methods(reader, modules, json_item_count(files));
    for (size_t i = 0; i < arrlenu(by_methods); i++) {
        struct coverage_file file = {json_member_text(json_item(files, i), "path"),
                                     json_member_text(json_item(files, i), "checksum")};
        if (!file.path || !file.checksum)
            return error_set(error, "its file %zu is damaged", i + 1);
        uint32_t index = pair_file(&reader->merger, known_files, &file, by_methods[i]);
        if (index == NO_ROW)
            return error_set(error, "it was measured on another version of %s", file.path);
        if (!read_unmeasured_lines(json_member(json_item(files, i), "lines_not_measured"),
                                   &reader->merger.coverage->files[index]))
            return error_set(error, "its file %zu is damaged", i + 1);
        arrput(reader->files, index);
    }
    return true;
}

bool coverage_add_json(struct coverage *coverage, struct span json, struct error *error)
{
    struct error problem = {"a field is missing, or has the wrong type"};
    AUTO_JSON struct json_value *root = json_parse(json, &problem);
    const struct json_value *files = json_member(root, "files");
    const struct json_value *modules = json_member(root, "modules");
    int64_t version;
    bool has_counts;
    if (!files || !modules || !json_as_integer(json_member(root, "version"), &version) ||
        !json_as_bool(json_member(root, "has_counts"), &has_counts))
        return error_set(error, "it is not what `clrlens cover --format json` writes (%s)",
                         problem.message);
    if (version != COVERAGE_JSON_VERSION)
        return error_set(error, "it has version %lld, and this clrlens reads version %d",
                         (long long)version, COVERAGE_JSON_VERSION);

    const struct json_value *not_measured = json_member(root, "not_measured");
    for (size_t i = 0; i < json_item_count(not_measured); i++) {
        const char *name = json_as_text(json_item(not_measured, i));
        if (!name)
            return error_set(error, "its list of what was not measured is damaged");
        arrput(coverage->not_measured, coverage_string(coverage, name));
    }

    struct reader reader = {0};
    merger_init(&reader.merger, coverage, has_counts);
    bool valid = read_files(&reader, files, modules, error);
    for (size_t i = 0; valid && i < json_item_count(modules); i++)
        valid = read_module(&reader, json_item(modules, i)) ||
                error_set(error, "its module %zu is damaged", i + 1);
    merger_deinit(&reader.merger);
    arrfree(reader.files);
    return valid;
}
