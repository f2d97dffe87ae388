// Cobertura XML, as coverage-04.dtd defines it. A module is a package, and a class has an element
// for each file that it spans.
#include "views/coverage/reports.h"
#include "views/coverage/xml.h"
#include "views/units.h"
#include <inttypes.h>

struct writer {
    const struct coverage *coverage;
    FILE *out;
    size_t root_length; // of the folder that all paths start with, with its slash
};

static size_t common_root_length(const struct coverage *coverage)
{
    // The files are sorted, so the first and the last differ the most.
    const char *first = coverage->files[0].path, *last = arrlast(coverage->files).path;
    size_t length = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        if (first[i] == '/' || first[i] == '\\')
            length = i + 1;
    return length;
}

static void append_number(struct buffer *text, const char *before, uint64_t number, unsigned places)
{
    buffer_string(text, before);
    append_decimal(text, number, places);
}

static void write_rates(FILE *out, const struct coverage_totals *totals, uint64_t complexity)
{
    AUTO_BUFFER struct buffer text = {0};
    append_number(&text, " line-rate=\"", (uint64_t)coverage_rounded_down(totals->lines, 10000), 4);
    append_number(&text, "\" branch-rate=\"",
                  (uint64_t)coverage_rounded_down(totals->branches, 10000), 4);
    append_number(&text, "\" complexity=\"", complexity, 0);
    buffer_string(&text, "\"");
    fputs(text.data, out);
}

// These are most of the report, and printf would take most of its time.
static void write_lines(FILE *out, const struct coverage_line *lines, uint32_t file)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_string(&text, "<lines>\n");
    array_each (line, lines) {
        if (line->file != file)
            continue;
        append_number(&text, "<line number=\"", line->number, 0);
        append_number(&text, "\" hits=\"", line->hits, 0);
        if (!line->branches.total) {
            buffer_string(&text, "\" branch=\"false\"/>\n");
            continue;
        }
        append_number(&text, "\" branch=\"true\" condition-coverage=\"",
                      (uint64_t)coverage_rounded_down(line->branches, 100), 0);
        append_number(&text, "% (", line->branches.covered, 0);
        append_number(&text, "/", line->branches.total, 0);
        buffer_string(&text, ")\"/>\n");
    }
    buffer_string(&text, "</lines>\n");
    fwrite(text.data, 1, text.size, out);
}

static void write_method(FILE *out, const struct coverage_method *method)
{
    size_t name_length = strcspn(method->key, "(");
    fputs("<method name=\"", out);
    xml_put_span(out, span_of(method->key, name_length));
    xml_put(out, "\" signature=\"", method->key + name_length, "\"");
    write_rates(out, &method->totals, method->complexity);
    fputs(">\n", out);
    write_lines(out, method->lines, method->file);
    fputs("</method>\n", out);
}

static void write_class(const struct writer *writer, const struct coverage_module *module,
                        const struct coverage_class *type, uint32_t file)
{
    FILE *out = writer->out;
    struct coverage_totals totals = {0};
    uint64_t complexity = 0;
    array_each (line, type->lines)
        if (line->file == file)
            coverage_count_line(&totals, line);
    array_each (method, type->methods)
        complexity += method->file == file ? method->complexity : 0;
    xml_put_class(out, "<class name=\"", module, type, "\"");
    xml_put(out, " filename=\"", writer->coverage->files[file].path + writer->root_length, "\"");
    write_rates(out, &totals, complexity);
    fputs(">\n<methods>\n", out);
    array_each (method, type->methods)
        if (method->file == file)
            write_method(out, method);
    fputs("</methods>\n", out);
    write_lines(out, type->lines, file);
    fputs("</class>\n", out);
}

void coverage_write_cobertura(const struct coverage *coverage, FILE *out)
{
    struct writer writer = {coverage, out, common_root_length(coverage)};
    const struct coverage_totals *totals = &coverage->totals;
    fputs(XML_DECLARATION "<coverage", out);
    write_rates(out, totals, totals->complexity);
    fprintf(out,
            " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64 "\" branches-covered=\"%" PRIu64
            "\" branches-valid=\"%" PRIu64 "\" version=\"" CLRLENS_VERSION "\" timestamp=\"%" PRIu64
            "\">\n<sources>\n<source>",
            totals->lines.covered, totals->lines.total, totals->branches.covered,
            totals->branches.total, coverage->unix_seconds);
    xml_put_span(out, span_of(coverage->files[0].path, writer.root_length));
    fputs("</source>\n</sources>\n<packages>\n", out);
    array_each (module, coverage->modules) {
        xml_put(out, "<package name=\"", module->name, "\"");
        write_rates(out, &module->totals, module->totals.complexity);
        fputs(">\n<classes>\n", out);
        array_each (type, module->classes)
            array_each (line, type->lines)
                if (line == type->lines || line[-1].file != line->file)
                    write_class(&writer, module, type, line->file);
        fputs("</classes>\n</package>\n", out);
    }
    fputs("</packages>\n</coverage>\n", out);
}
