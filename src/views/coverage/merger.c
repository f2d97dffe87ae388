#include "views/coverage/merger.h"

#include "base/word_table.h"
#include "views/units.h"

// A row's key is the names that lead to it, each after its length, since a name may hold anything.
// A file has only the second.
static char *key_of(struct coverage_merger *merger, const char *first, const char *second,
                    const char *third)
{
    buffer_truncate(&merger->key, 0);
    const char *const names[] = {first, second, third};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i])
            append_decimal(&merger->key, strlen(names[i]), 0);
        buffer_u8(&merger->key, ':');
        buffer_string(&merger->key, names[i] ? names[i] : "");
    }
    return merger->key.data;
}

static uint32_t find_index(struct coverage_merger *merger, const char *first, const char *second,
                           const char *third)
{
    char *key = key_of(merger, first, second, third);
    return shget(merger->rows, key);
}

// Gives the index that is kept for a row; for a new row, that is `next`.
static uint32_t index_of(struct coverage_merger *merger, size_t next, const char *first,
                         const char *second, const char *third)
{
    uint32_t index = find_index(merger, first, second, third);
    if (index == NO_ROW)
        shput(merger->rows, merger->key.data, index = (uint32_t)next);
    return index;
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
    shdefault(merger->rows, NO_ROW);
    coverage->has_counts = has_counts && (coverage->has_counts || !coverage->modules);
    array_each (file, coverage->files)
        index_of(merger, (size_t)(file - coverage->files), NULL, file->path, NULL);
    array_each (module, coverage->modules) {
        index_of(merger, (size_t)(module - coverage->modules), module->name, NULL, NULL);
        array_each (type, module->classes) {
            index_of(merger, (size_t)(type - module->classes), module->name, type->name, NULL);
            array_each (method, type->methods) {
                index_of(merger, (size_t)(method - type->methods), module->name, type->name,
                         method->key);
                if (!coverage->has_counts)
                    drop_counts(method);
            }
        }
    }
}

void merger_deinit(struct coverage_merger *merger)
{
    shfree(merger->rows);
    buffer_deinit(&merger->key);
}

uint32_t merger_file(struct coverage_merger *merger, const char *path, const char *checksum)
{
    struct coverage *coverage = merger->coverage;
    path = coverage_string(coverage, path);
    uint32_t index = index_of(merger, arrlenu(coverage->files), NULL, path, NULL);
    if (index == arrlenu(coverage->files))
        arrput(coverage->files,
               ((struct coverage_file){path, coverage_string(coverage, checksum), ""}));
    return index;
}

uint32_t merger_find_file(struct coverage_merger *merger, const char *path)
{
    return find_index(merger, NULL, path, NULL);
}

uint32_t merger_file_of_method(struct coverage_merger *merger, const char *module,
                               const char *class_name, const char *key)
{
    uint32_t method = find_index(merger, module, class_name, key);
    if (method == NO_ROW)
        return NO_ROW;
    const struct coverage_module *owner =
        &merger->coverage->modules[find_index(merger, module, NULL, NULL)];
    const struct coverage_class *type =
        &owner->classes[find_index(merger, module, class_name, NULL)];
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

void merge_methods(struct coverage_method *into, struct coverage_method *from)
{
    merge_points(into, from);
    merge_branches(into, from);
    if (!*from->not_rewritten)
        into->not_rewritten = "";
    into->is_partial &= from->is_partial;
    arrfree(from->points);
    arrfree(from->branches);
}

void keep_points_that_ran(struct coverage_method *method)
{
    size_t kept = 0;
    array_each (point, method->points)
        if (point->hits)
            method->points[kept++] = *point;
    arrsetlen(method->points, kept);
}

// A line's decisions stay or go together, since runs pair them by their order.
void keep_decisions_fully_taken(struct coverage_method *method)
{
    struct word_table open_lines CLEANUP(word_table_deinit) = {0};
    array_each (branch, method->branches)
        if (!branch->hits)
            word_table_put(&open_lines, coverage_line_key(branch->file, branch->line), true);
    size_t kept = 0;
    array_each (branch, method->branches)
        if (!word_table_get(&open_lines, coverage_line_key(branch->file, branch->line)))
            method->branches[kept++] = *branch;
    arrsetlen(method->branches, kept);
}

static struct coverage_class *class_of(struct coverage_merger *merger, const char *module_name,
                                       const char *module_path, const char *class_name)
{
    struct coverage *coverage = merger->coverage;
    uint32_t index = index_of(merger, arrlenu(coverage->modules), module_name, NULL, NULL);
    if (index == arrlenu(coverage->modules))
        arrput(coverage->modules,
               ((struct coverage_module){coverage_string(coverage, module_name),
                                         coverage_string(coverage, module_path)}));
    struct coverage_module *module = &coverage->modules[index];
    index = index_of(merger, arrlenu(module->classes), module_name, class_name, NULL);
    if (index == arrlenu(module->classes))
        arrput(module->classes, (struct coverage_class){coverage_string(coverage, class_name)});
    return &module->classes[index];
}

void merger_add(struct coverage_merger *merger, const char *module, const char *module_path,
                const char *class_name, struct coverage_method *method)
{
    struct coverage *coverage = merger->coverage;
    struct coverage_class *type = class_of(merger, module, module_path, class_name);
    uint32_t index = index_of(merger, arrlenu(type->methods), module, class_name, method->key);
    if (index == arrlenu(type->methods)) {
        method->name = coverage_string(coverage, method->name);
        method->key = coverage_string(coverage, method->key);
        method->not_rewritten = coverage_string(coverage, method->not_rewritten);
        arrput(type->methods, *method);
    } else {
        merge_methods(&type->methods[index], method);
    }
    if (!coverage->has_counts)
        drop_counts(&type->methods[index]);
}
