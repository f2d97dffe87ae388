#include "views/coverage/merger.h"

#define KEY_FORMAT "%s\n%s\n%s\n%s"

// Gives the index that is kept for a key; for a new key, that is `next`.
static uint32_t index_of(struct coverage_merger *merger, size_t next, const char *kind,
                         const char *first, const char *second, const char *third)
{
    AUTO_FREE char *key = xasprintf(KEY_FORMAT, kind, first, second, third);
    if (shgeti(merger->rows, key) < 0)
        shput(merger->rows, key, (uint32_t)next);
    return shget(merger->rows, key);
}

static void drop_counts(struct coverage_method *method)
{
    array_each (point, method->points)
        point->hits = point->hits > 0;
    array_each (branch, method->branches)
        branch->hits = branch->hits > 0;
}

void merger_init(struct coverage_merger *merger, struct coverage *coverage, bool has_counts)
{
    *merger = (struct coverage_merger){coverage};
    sh_new_arena(merger->rows);
    coverage->has_counts = has_counts && (coverage->has_counts || !coverage->modules);
    array_each (file, coverage->files)
        index_of(merger, (size_t)(file - coverage->files), "file", file->path, "", "");
    array_each (module, coverage->modules) {
        index_of(merger, (size_t)(module - coverage->modules), "module", module->name, "", "");
        array_each (type, module->classes) {
            index_of(merger, (size_t)(type - module->classes), "class", module->name, type->name,
                     "");
            array_each (method, type->methods) {
                index_of(merger, (size_t)(method - type->methods), "method", module->name,
                         type->name, method->key);
                if (!coverage->has_counts)
                    drop_counts(method);
            }
        }
    }
}

void merger_deinit(struct coverage_merger *merger)
{
    shfree(merger->rows);
}

uint32_t merger_file(struct coverage_merger *merger, const char *path, const char *checksum)
{
    struct coverage *coverage = merger->coverage;
    path = coverage_string(coverage, path);
    uint32_t index = index_of(merger, arrlenu(coverage->files), "file", path, "", "");
    if (index == arrlenu(coverage->files))
        arrput(coverage->files,
               ((struct coverage_file){path, coverage_string(coverage, checksum), ""}));
    return index;
}

uint32_t merger_find_file(struct coverage_merger *merger, const char *path)
{
    AUTO_FREE char *row = xasprintf(KEY_FORMAT, "file", path, "", "");
    return shgeti(merger->rows, row) < 0 ? NO_FILE : shget(merger->rows, row);
}

uint32_t merger_file_of_method(struct coverage_merger *merger, const char *module,
                               const char *class_name, const char *key)
{
    AUTO_FREE char *row = xasprintf(KEY_FORMAT, "method", module, class_name, key);
    if (shgeti(merger->rows, row) < 0)
        return NO_FILE;
    uint32_t method = shget(merger->rows, row);
    const struct coverage_module *owner =
        &merger->coverage->modules[index_of(merger, 0, "module", module, "", "")];
    const struct coverage_class *type =
        &owner->classes[index_of(merger, 0, "class", module, class_name, "")];
    return type->methods[method].points[0].file;
}

static uint64_t add_hits(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static bool same_point(const struct coverage_point *a, const struct coverage_point *b)
{
    return a->file == b->file && a->start_line == b->start_line && a->end_line == b->end_line &&
           a->start_column == b->start_column && a->end_column == b->end_column;
}

// Offsets differ between builds, so each is paired with the first free one at its place in the
// source. Equal builds pair up in order, at no cost in searching.
static void merge_points(struct coverage_method *into, const struct coverage_method *from)
{
    size_t count = arrlenu(into->points), first_free = 0;
    AUTO_FREE bool *paired = xcalloc(count + 1, sizeof *paired);
    array_each (point, from->points) {
        size_t i = first_free;
        while (i < count && (paired[i] || !same_point(&into->points[i], point)))
            i++;
        if (i == count) {
            arrput(into->points, *point);
            continue;
        }
        into->points[i].hits = add_hits(into->points[i].hits, point->hits);
        for (paired[i] = true; paired[first_free];)
            first_free++;
    }
}

static size_t decision_size(const struct coverage_branch *branches, size_t first)
{
    size_t end = first + 1;
    while (end < arrlenu(branches) && branches[end].way > 0)
        end++;
    return end - first;
}

static void merge_branches(struct coverage_method *into, const struct coverage_method *from)
{
    size_t count = arrlenu(into->branches), first_free = 0;
    AUTO_FREE bool *paired = xcalloc(count + 1, sizeof *paired);
    for (size_t first = 0, size; first < arrlenu(from->branches); first += size) {
        const struct coverage_branch *ways = &from->branches[first];
        size = decision_size(from->branches, first);
        size_t i = first_free;
        while (i < count &&
               (paired[i] || into->branches[i].file != ways->file ||
                into->branches[i].line != ways->line || decision_size(into->branches, i) != size))
            i += decision_size(into->branches, i);
        for (size_t way = 0; way < size; way++) {
            if (i + size > count) {
                arrput(into->branches, ways[way]);
            } else {
                into->branches[i + way].hits =
                    add_hits(into->branches[i + way].hits, ways[way].hits);
                paired[i + way] = true;
            }
        }
        while (paired[first_free])
            first_free++;
    }
}

static struct coverage_class *class_of(struct coverage_merger *merger, const char *module_name,
                                       const char *module_path, const char *class_name)
{
    struct coverage *coverage = merger->coverage;
    uint32_t index = index_of(merger, arrlenu(coverage->modules), "module", module_name, "", "");
    if (index == arrlenu(coverage->modules))
        arrput(coverage->modules,
               ((struct coverage_module){coverage_string(coverage, module_name),
                                         coverage_string(coverage, module_path)}));
    struct coverage_module *module = &coverage->modules[index];
    index = index_of(merger, arrlenu(module->classes), "class", module_name, class_name, "");
    if (index == arrlenu(module->classes))
        arrput(module->classes, (struct coverage_class){coverage_string(coverage, class_name)});
    return &module->classes[index];
}

void merger_add(struct coverage_merger *merger, const char *module, const char *module_path,
                const char *class_name, struct coverage_method *method)
{
    struct coverage *coverage = merger->coverage;
    struct coverage_class *type = class_of(merger, module, module_path, class_name);
    uint32_t index =
        index_of(merger, arrlenu(type->methods), "method", module, class_name, method->key);
    if (index == arrlenu(type->methods)) {
        method->name = coverage_string(coverage, method->name);
        method->key = coverage_string(coverage, method->key);
        method->not_rewritten = coverage_string(coverage, method->not_rewritten);
        arrput(type->methods, *method);
    } else {
        merge_points(&type->methods[index], method);
        merge_branches(&type->methods[index], method);
        if (!*method->not_rewritten)
            type->methods[index].not_rewritten = "";
        arrfree(method->points);
        arrfree(method->branches);
    }
    if (!coverage->has_counts)
        drop_counts(&type->methods[index]);
}
