#include "views/coverage/coverage.h"

#include "base/bisect.h"
#include "base/text.h"
#include "base/word_table.h"
#include "views/coverage/statement_lines.h"
#include "views/string_numbers.h"

void coverage_deinit(struct coverage *coverage)
{
    array_each (module, coverage->modules) {
        array_each (type, module->classes) {
            array_each (method, type->methods) {
                arrfree(method->points);
                arrfree(method->branches);
                arrfree(method->lines);
            }
            arrfree(type->methods);
            arrfree(type->lines);
        }
        arrfree(module->classes);
    }
    array_each (file, coverage->files) {
        arrfree(file->lines);
        arrfree(file->unmeasured_lines);
    }
    arrfree(coverage->modules);
    arrfree(coverage->files);
    arrfree(coverage->not_measured);
    arena_deinit(&coverage->arena);
    *coverage = (struct coverage){0};
}

const char *coverage_string(struct coverage *coverage, const char *text)
{
    AUTO_BUFFER struct buffer valid = {0};
    text_append_utf8(&valid, span_of_string(text));
    return arena_copy(&coverage->arena, buffer_span(&valid));
}

// Modules, classes and files all begin with the string that they are sorted by.
static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_places(uint32_t file_a, uint32_t line_a, uint32_t file_b, uint32_t line_b)
{
    return file_a != file_b ? compare_u64(file_a, file_b) : compare_u64(line_a, line_b);
}

static int compare_lines(const void *left, const void *right)
{
    const struct coverage_line *a = left, *b = right;
    return compare_places(a->file, a->number, b->file, b->number);
}

static int compare_methods(const void *left, const void *right)
{
    const struct coverage_method *a = left, *b = right;
    int order = compare_places(a->file, a->line, b->file, b->line);
    return order ? order : strcmp(a->key, b->key);
}

static void sort_files(struct coverage *coverage)
{
    size_t count = arrlenu(coverage->files);
    AUTO_FREE uint32_t *new_index = xcalloc(count, sizeof *new_index);
    for (size_t i = 0; i < count; i++) // the totals are derived later, so they can carry the index
        coverage->files[i].totals.lines.total = i;
    array_sort(coverage->files, compare_names);
    for (size_t i = 0; i < count; i++) {
        new_index[coverage->files[i].totals.lines.total] = (uint32_t)i;
        coverage->files[i].totals = (struct coverage_totals){0};
        array_clear(coverage->files[i].lines);
    }
    array_each (module, coverage->modules)
        array_each (type, module->classes)
            array_each (method, type->methods) {
                array_each (point, method->points)
                    point->file = new_index[point->file];
                array_each (branch, method->branches)
                    branch->file = new_index[branch->file];
            }
}

static void ratio_add(struct coverage_ratio *sum, struct coverage_ratio part)
{
    sum->covered += part.covered;
    sum->total += part.total;
}

void coverage_count_line(struct coverage_totals *totals, const struct coverage_line *line)
{
    coverage_count(&totals->lines, line->hits);
    ratio_add(&totals->branches, line->branches);
}

static void add_methods(struct coverage_totals *sum, const struct coverage_totals *part)
{
    ratio_add(&sum->methods, part->methods);
    sum->complexity += part->complexity;
}

// Leaves one sorted row a line, and totals the lines and their branches.
static void fold_lines(struct coverage_line *lines, struct coverage_totals *totals)
{
    for (size_t i = 1; i < arrlenu(lines); i++)
        if (compare_lines(&lines[i - 1], &lines[i]) > 0) {
            array_sort(lines, compare_lines);
            break;
        }
    size_t kept = 0;
    array_each (line, lines) {
        if (kept && compare_lines(&lines[kept - 1], line) == 0) {
            lines[kept - 1].hits = max_u64(lines[kept - 1].hits, line->hits);
            ratio_add(&lines[kept - 1].branches, line->branches);
        } else {
            lines[kept++] = *line;
        }
    }
    if (lines)
        stbds_header(lines)->length = kept;
    totals->lines = totals->branches = (struct coverage_ratio){0};
    array_each (line, lines)
        coverage_count_line(totals, line);
}

static void append_lines(struct coverage_line **to, const struct coverage_line *lines)
{
    array_each (line, lines)
        arrput(*to, *line);
}

// Leaves out each line on which nothing was seen to run, though a statement that ran may have code
// there. The line's branches go with it.
static void leave_out_doubts(struct coverage *coverage, struct coverage_class *type,
                             const struct coverage_line *doubts)
{
    struct word_table open CLEANUP(word_table_deinit) = {0};
    array_each (line, doubts) {
        word_table_put(&open, coverage_line_key(line->file, line->number), true);
        arrput(coverage->files[line->file].unmeasured_lines, line->number);
    }
    array_each (method, type->methods)
        array_each (line, method->lines)
            if (line->hits)
                word_table_remove(&open, coverage_line_key(line->file, line->number));
    array_each (method, type->methods) {
        size_t kept = 0;
        array_each (line, method->lines)
            if (!word_table_get(&open, coverage_line_key(line->file, line->number)))
                method->lines[kept++] = *line;
        arrsetlen(method->lines, kept);
    }
}

static void find_lines(struct coverage *coverage, const struct source_text *texts,
                       struct coverage_class *type)
{
    AUTO_ARRAY struct code_span *spans = code_spans_of(type);
    AUTO_ARRAY struct coverage_line *doubts = NULL;
    array_each (method, type->methods) {
        array_clear(method->lines);
        array_each (point, method->points)
            add_statement_lines(&texts[point->file], point, spans, &method->lines, &doubts);
        array_each (branch, method->branches) {
            struct coverage_line line = {branch->file, branch->line, 0, {branch->hits > 0, 1}};
            arrput(method->lines, line);
        }
    }
    if (doubts)
        leave_out_doubts(coverage, type, doubts);
}

static void summarize_method(struct coverage_method *method)
{
    method->file = method->points[0].file;
    method->line = method->points[0].start_line;
    method->hits = method->points[0].hits;
    bool ran = false;
    array_each (point, method->points) {
        if (point->file == method->file && point->start_line < method->line)
            method->line = point->start_line;
        ran |= point->hits > 0;
    }
    method->hits = max_u64(method->hits, ran);
    method->complexity = 1;
    array_each (branch, method->branches)
        method->complexity += branch->way > 0;
    fold_lines(method->lines, &method->totals);
    method->totals.methods = (struct coverage_ratio){ran, 1};
    method->totals.complexity = method->complexity;
}

static void summarize_class(struct coverage *coverage, const struct source_text *texts,
                            struct coverage_class *type)
{
    find_lines(coverage, texts, type);
    array_clear(type->lines);
    type->totals = (struct coverage_totals){0};
    array_each (method, type->methods) {
        summarize_method(method);
        add_methods(&type->totals, &method->totals);
        add_methods(&coverage->files[method->file].totals, &method->totals);
    }
    array_sort(type->methods, compare_methods);
    array_each (method, type->methods)
        append_lines(&type->lines, method->lines);
    fold_lines(type->lines, &type->totals);
}

static void note_whole_methods(const struct coverage_class *type, struct string_numbers *names)
{
    array_each (method, type->methods) {
        AUTO_FREE char *name = xasprintf("%s.%s", type->name, method->name);
        if (!method->is_partial)
            string_number(names, name);
    }
}

// Lists each once, and none that another run has measured in full.
static void settle_not_measured(struct coverage *coverage)
{
    const char **names = coverage->not_measured;
    if (!names)
        return;
    struct string_numbers settled CLEANUP(string_numbers_deinit) = {0};
    array_each (module, coverage->modules)
        array_each (type, module->classes)
            note_whole_methods(type, &settled);
    array_sort(names, compare_names);
    size_t kept = 0;
    array_each (name, names) {
        size_t known = string_count(&settled);
        if (string_number(&settled, *name) == known)
            names[kept++] = *name;
    }
    arrsetlen(coverage->not_measured, kept);
}

const struct coverage_line *coverage_find_line(const struct coverage_file *file, uint32_t number)
{
    size_t index = bisect(i, arrlenu(file->lines), file->lines[i].number < number);
    return index < arrlenu(file->lines) && file->lines[index].number == number ? &file->lines[index]
                                                                               : NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void settle_unmeasured_lines(struct coverage_file *file)
{
    uint32_t *numbers = file->unmeasured_lines;
    array_sort(numbers, compare_numbers);
    size_t kept = 0;
    array_each (number, numbers)
        if (!(kept && numbers[kept - 1] == *number) && !coverage_find_line(file, *number))
            numbers[kept++] = *number;
    arrsetlen(file->unmeasured_lines, kept);
}

void coverage_summarize(struct coverage *coverage)
{
    settle_not_measured(coverage);
    sort_files(coverage);
    AUTO_ARRAY struct source_text *texts = NULL;
    array_each (file, coverage->files)
        source_text_init(arraddnptr(texts, 1), file->path, *file->source ? file->source : NULL);
    array_sort(coverage->modules, compare_names);
    array_each (module, coverage->modules) {
        AUTO_ARRAY struct coverage_line *lines = NULL;
        module->totals = (struct coverage_totals){0};
        array_sort(module->classes, compare_names);
        array_each (type, module->classes) {
            summarize_class(coverage, texts, type);
            append_lines(&lines, type->lines);
            add_methods(&module->totals, &type->totals);
        }
        fold_lines(lines, &module->totals);
        array_each (line, lines)
            arrput(coverage->files[line->file].lines, *line);
    }
    array_each (text, texts)
        source_text_deinit(text);
    coverage->totals = (struct coverage_totals){0};
    coverage->unmeasured_line_count = 0;
    array_each (file, coverage->files) {
        fold_lines(file->lines, &file->totals);
        settle_unmeasured_lines(file);
        coverage->unmeasured_line_count += arrlenu(file->unmeasured_lines);
        ratio_add(&coverage->totals.lines, file->totals.lines);
        ratio_add(&coverage->totals.branches, file->totals.branches);
        add_methods(&coverage->totals, &file->totals);
    }
}
