// The LCOV tracefile that genhtml reads; see geninfo(1). It has no way to escape a character.
#include "base/text.h"
#include "views/coverage/reports.h"
#include <inttypes.h>

struct file_contents {
    struct {
        char *key; // a name that is unique in the file
        const struct coverage_method *value;
    } * functions;
    struct coverage_branch *branches;
};

static void add_function(struct file_contents *contents, const struct coverage_class *type,
                         const struct coverage_method *method)
{
    AUTO_FREE char *raw = xasprintf("%s.%s", type->name, method->key);
    AUTO_BUFFER struct buffer name = {0};
    text_append_printable(&name, raw);
    for (char *comma = name.data; (comma = strchr(comma, ','));) // it would end the name
        *comma = ';';
    if (!contents->functions)
        sh_new_arena(contents->functions);
    while (shgeti(contents->functions, name.data) >= 0) // a file may be part of several modules
        buffer_string(&name, "'");
    shput(contents->functions, name.data, method);
}

static void write_branches(FILE *out, const struct coverage_file *file,
                           const struct coverage_branch *branches)
{
    uint32_t block = 0;
    array_each (branch, branches) {
        const struct coverage_line *line = coverage_find_line(file, branch->line);
        if (!line)
            continue;
        block += branch != branches && branch->way == 0;
        fprintf(out, "BRDA:%u,%u,%u,", branch->line, block, branch->way);
        if (line->hits || branch->hits)
            fprintf(out, "%" PRIu64 "\n", branch->hits);
        else
            fputs("-\n", out);
    }
}

static void write_ratio(FILE *out, const char *prefix, struct coverage_ratio ratio)
{
    fprintf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", prefix, ratio.total, prefix, ratio.covered);
}

static void write_file(FILE *out, const struct coverage_file *file,
                       const struct file_contents *contents)
{
    AUTO_BUFFER struct buffer path = {0};
    text_append_printable(&path, file->path);
    fprintf(out, "TN:\nSF:%s\n", buffer_text(&path));
    for (ptrdiff_t i = 0; i < shlen(contents->functions); i++)
        fprintf(out, "FN:%u,%s\n", contents->functions[i].value->line, contents->functions[i].key);
    for (ptrdiff_t i = 0; i < shlen(contents->functions); i++)
        fprintf(out, "FNDA:%" PRIu64 ",%s\n", contents->functions[i].value->hits,
                contents->functions[i].key);
    write_ratio(out, "FN", file->totals.methods);
    write_branches(out, file, contents->branches);
    write_ratio(out, "BR", file->totals.branches);
    array_each (line, file->lines)
        fprintf(out, "DA:%u,%" PRIu64 "\n", line->number, line->hits);
    write_ratio(out, "L", file->totals.lines);
    fputs("end_of_record\n", out);
}

void coverage_write_lcov(const struct coverage *coverage, FILE *out)
{
    AUTO_FREE struct file_contents *contents = xcalloc(arrlenu(coverage->files), sizeof *contents);
    array_each (module, coverage->modules)
        array_each (type, module->classes)
            array_each (method, type->methods) {
                add_function(&contents[method->file], type, method);
                array_each (branch, method->branches)
                    arrput(contents[branch->file].branches, *branch);
            }
    for (size_t i = 0; i < arrlenu(coverage->files); i++) {
        write_file(out, &coverage->files[i], &contents[i]);
        shfree(contents[i].functions);
        arrfree(contents[i].branches);
    }
}
