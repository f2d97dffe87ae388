// OpenCover's XML, which counts statements (sequence points) where other formats count lines.
#include "base/buffer.h"
#include "views/coverage/reports.h"
#include "views/coverage/xml.h"
#include <inttypes.h>

struct writer {
    const struct coverage *coverage;
    FILE *out;
    uint64_t next_point_id;
    size_t first_file_id; // each module numbers its files anew, and no number is used twice
};

struct summary {
    struct coverage_ratio points, branches, methods, classes;
    uint32_t least_complexity, most_complexity;
};

static void add_method(struct summary *summary, const struct coverage_method *method)
{
    array_each (point, method->points)
        coverage_count(&summary->points, point->hits);
    array_each (branch, method->branches)
        coverage_count(&summary->branches, branch->hits);
    coverage_count(&summary->methods, method->hits);
    if (!summary->least_complexity || method->complexity < summary->least_complexity)
        summary->least_complexity = method->complexity;
    if (method->complexity > summary->most_complexity)
        summary->most_complexity = method->complexity;
}

static void add_class(struct summary *summary, const struct coverage_class *type)
{
    array_each (method, type->methods)
        add_method(summary, method);
    coverage_count(&summary->classes, type->totals.methods.covered);
}

static void add_module(struct summary *summary, const struct coverage_module *module)
{
    array_each (type, module->classes)
        add_class(summary, type);
}

static void write_percentages(FILE *out, const struct summary *summary)
{
    fprintf(out, " sequenceCoverage=\"%.6g\" branchCoverage=\"%.6g\"",
            coverage_rounded_down(summary->points, 10000) / 100,
            coverage_rounded_down(summary->branches, 10000) / 100);
}

static void write_ratio(FILE *out, const char *name, struct coverage_ratio ratio)
{
    fprintf(out, " num%s=\"%" PRIu64 "\" visited%s=\"%" PRIu64 "\"", name, ratio.total, name,
            ratio.covered);
}

static void write_summary(FILE *out, const struct summary *summary)
{
    fputs("<Summary", out);
    write_ratio(out, "SequencePoints", summary->points);
    write_ratio(out, "BranchPoints", summary->branches);
    write_percentages(out, summary);
    fprintf(out, " maxCyclomaticComplexity=\"%u\" minCyclomaticComplexity=\"%u\"",
            summary->most_complexity, summary->least_complexity);
    write_ratio(out, "Classes", summary->classes);
    write_ratio(out, "Methods", summary->methods);
    fputs("/>\n", out);
}

// Readers take a visit count as a 32-bit integer.
static void start_point(struct writer *writer, const char *element, uint64_t hits, size_t ordinal,
                        uint32_t offset, uint32_t file)
{
    fprintf(writer->out,
            "<%s vc=\"%" PRIu64 "\" uspid=\"%" PRIu64
            "\" ordinal=\"%zu\" offset=\"%u\" fileid=\"%zu\"",
            element, min_u64(hits, INT32_MAX), ++writer->next_point_id, ordinal, offset,
            writer->first_file_id + file);
}

static void write_sequence_point(struct writer *writer, const struct coverage_method *method,
                                 const struct coverage_point *point)
{
    struct coverage_ratio exits = {0};
    array_each (branch, method->branches)
        if (branch->line == point->start_line && branch->il_offset >= point->il_offset &&
            (point == &arrlast(method->points) || branch->il_offset < point[1].il_offset))
            coverage_count(&exits, branch->hits);
    start_point(writer, "SequencePoint", point->hits, (size_t)(point - method->points),
                point->il_offset, point->file);
    fprintf(writer->out,
            " sl=\"%u\" sc=\"%u\" el=\"%u\" ec=\"%u\" bec=\"%" PRIu64 "\" bev=\"%" PRIu64 "\"/>\n",
            point->start_line, point->start_column, point->end_line, point->end_column, exits.total,
            exits.covered);
}

static const char *flag(bool value)
{
    return value ? "true" : "false";
}

static void write_method(struct writer *writer, const struct coverage_class *type,
                         const struct coverage_method *method)
{
    FILE *out = writer->out;
    struct summary summary = {0};
    add_method(&summary, method);
    fprintf(out, "<Method visited=\"%s\" cyclomaticComplexity=\"%u\" nPathComplexity=\"0\"",
            flag(method->hits), method->complexity);
    write_percentages(out, &summary);
    fprintf(out, " isConstructor=\"%s\" isStatic=\"%s\" isGetter=\"%s\" isSetter=\"%s\">\n",
            flag(method->traits & TRAIT_CONSTRUCTOR), flag(method->traits & TRAIT_STATIC),
            flag(method->traits & TRAIT_GETTER), flag(method->traits & TRAIT_SETTER));
    write_summary(out, &summary);
    fprintf(out, "<MetadataToken>%u</MetadataToken>\n", method->token);
    xml_put(out, "<Name>", type->name, "::");
    xml_put(out, "", method->key, "</Name>\n");
    fprintf(out, "<FileRef uid=\"%zu\"/>\n<SequencePoints>\n",
            writer->first_file_id + method->file);
    array_each (point, method->points)
        write_sequence_point(writer, method, point);
    fputs("</SequencePoints>\n<BranchPoints>\n", out);
    array_each (branch, method->branches) {
        start_point(writer, "BranchPoint", branch->hits, (size_t)(branch - method->branches),
                    branch->il_offset, branch->file);
        fprintf(out, " sl=\"%u\" path=\"%u\" offsetend=\"%u\"/>\n", branch->line, branch->way,
                branch->target_offset);
    }
    fputs("</BranchPoints>\n", out);
    start_point(writer, "MethodPoint", method->hits, 0, 0, method->file);
    fputs("/>\n</Method>\n", out);
}

static void write_files(const struct writer *writer, const struct coverage_module *module)
{
    const struct coverage_file *files = writer->coverage->files;
    AUTO_FREE bool *used = xcalloc(arrlenu(files), sizeof *used);
    array_each (type, module->classes)
        array_each (line, type->lines)
            used[line->file] = true;
    fputs("<Files>\n", writer->out);
    for (size_t i = 0; i < arrlenu(files); i++)
        if (used[i]) {
            fprintf(writer->out, "<File uid=\"%zu\"", writer->first_file_id + i);
            xml_put(writer->out, " fullPath=\"", files[i].path, "\"/>\n");
        }
    fputs("</Files>\n", writer->out);
}

static void write_module(struct writer *writer, const struct coverage_module *module)
{
    FILE *out = writer->out;
    struct summary summary = {0};
    add_module(&summary, module);
    xml_put(out, "<Module hash=\"", module->name, "\">\n");
    write_summary(out, &summary);
    xml_put(out, "<ModulePath>", module->path, "</ModulePath>\n");
    xml_put(out, "<ModuleName>", module->name, "</ModuleName>\n");
    write_files(writer, module);
    fputs("<Classes>\n", out);
    array_each (type, module->classes) {
        summary = (struct summary){0};
        add_class(&summary, type);
        fputs("<Class>\n", out);
        write_summary(out, &summary);
        xml_put_class(out, "<FullName>", module, type, "</FullName>\n<Methods>\n");
        array_each (method, type->methods)
            write_method(writer, type, method);
        fputs("</Methods>\n</Class>\n", out);
    }
    fputs("</Classes>\n</Module>\n", out);
    writer->first_file_id += arrlenu(writer->coverage->files);
}

void coverage_write_opencover(const struct coverage *coverage, FILE *out)
{
    struct writer writer = {coverage, out, .first_file_id = 1};
    struct summary summary = {0};
    array_each (module, coverage->modules)
        add_module(&summary, module);
    fputs(XML_DECLARATION "<CoverageSession>\n", out);
    write_summary(out, &summary);
    fputs("<Modules>\n", out);
    array_each (module, coverage->modules)
        write_module(&writer, module);
    fputs("</Modules>\n</CoverageSession>\n", out);
}
