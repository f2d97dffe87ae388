#include "views/coverage/gather.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "recorder/instrument/generated.h"
#include "views/coverage/merger.h"

enum {
    METHOD_SPECIAL_NAME = 0x800
};

struct gatherer {
    struct coverage_merger merger;
    const struct covered_module *module;
    uint32_t *files; // by document: its index in the model, plus 1 once it is known
    struct merger_row *key_uses;
};

static uint32_t file_of(struct gatherer *gatherer, uint32_t row)
{
    if (!gatherer->files[row]) {
        const struct covered_document *document = &gatherer->module->documents[row];
        struct coverage *coverage = gatherer->merger.coverage;
        uint32_t index = merger_file(&gatherer->merger, document->path, document->checksum);
        if (!*coverage->files[index].source)
            coverage->files[index].source =
                arena_copy(&coverage->arena, buffer_span(&document->text));
        gatherer->files[row] = index + 1;
    }
    return gatherer->files[row] - 1;
}

static void leave_out_lines(struct coverage *coverage, uint32_t file, uint32_t first, uint32_t last)
{
    for (uint32_t line = first; line <= last; line++)
        arrput(coverage->files[file].unmeasured_lines, line);
}

static void add_hits(struct gatherer *gatherer, const struct covered_method *covered,
                     struct coverage_method *method)
{
    const struct covered_module *module = gatherer->module;
    const char *refusal = guest_module_refusal(module->guest, covered->token);
    bool was_measured = !refusal;
    method->not_rewritten = refusal ? refusal : "";
    for (uint32_t i = 0; i < covered->points.count; i++) {
        const struct covered_point *point = &module->points[covered->points.first + i];
        const struct sequence_point *at = &point->at;
        bool has_counter = was_measured && point->counter != NO_COUNTER;
        arrput(method->points,
               ((struct coverage_point){file_of(gatherer, at->document), at->il_offset,
                                        at->start_line, at->end_line, (uint16_t)at->start_column,
                                        (uint16_t)at->end_column,
                                        has_counter ? module->hits[point->counter] : 0}));
        leave_out_lines(gatherer->merger.coverage, arrlast(method->points).file, at->end_line + 1,
                        at->end_line + point->lines_cut);
    }
    for (uint32_t i = 0; i < covered->edges.count; i++) {
        const struct covered_edge *edge = &module->edges[covered->edges.first + i];
        bool same_decision = i > 0 && edge[-1].decision_offset == edge->decision_offset;
        if (!same_decision || edge[-1].target_offset != edge->target_offset) {
            struct coverage_branch branch = {file_of(gatherer, edge->document), edge->line,
                                             edge->decision_offset, edge->target_offset,
                                             same_decision ? arrlast(method->branches).way + 1 : 0};
            arrput(method->branches, branch);
        }
        arrlast(method->branches).hits += was_measured ? module->hits[edge->counter] : 0;
    }
}

static uint32_t traits_of(const struct metadata *metadata, uint32_t method)
{
    uint32_t flags = metadata_get(metadata, method, COLUMN_METHOD_DEF_FLAGS);
    const char *special = flags & METHOD_SPECIAL_NAME ? metadata_method_name(metadata, method) : "";
    return (metadata_is_static(metadata, method) ? TRAIT_STATIC : 0) |
           (special[0] == '.' ? TRAIT_CONSTRUCTOR : 0) |
           (text_starts_with(special, "get_") ? TRAIT_GETTER : 0) |
           (text_starts_with(special, "set_") ? TRAIT_SETTER : 0);
}

static void leave_out_unseen(struct coverage *coverage, struct coverage_method *method,
                             const char *name)
{
    size_t parts = arrlenu(method->points) + arrlenu(method->branches);
    array_each (point, method->points)
        if (!point->hits)
            leave_out_lines(coverage, point->file, point->start_line, point->end_line);
    keep_points_that_ran(method);
    keep_decisions_fully_taken(method);
    method->is_partial = arrlenu(method->points) + arrlenu(method->branches) < parts;
    if (method->is_partial)
        arrput(coverage->not_measured, coverage_string(coverage, name));
}

static void add_method(struct gatherer *gatherer, const struct covered_method *covered)
{
    struct guest_module *guest = gatherer->module->guest;
    uint32_t token = covered->token, type = metadata_declaring_type(guest->metadata, token);
    AUTO_BUFFER struct buffer class_name = {0};
    AUTO_BUFFER struct buffer full_name = {0};
    name_qualified_type(guest->metadata, written_type(guest->metadata, type), NO_TYPE_ARGUMENTS,
                        &class_name);
    guest_module_method_name(guest, token, &full_name);
    const char *name = buffer_text(&full_name);
    if (text_starts_with(name, buffer_text(&class_name)) && name[class_name.size] == '.')
        name += class_name.size + 1;

    // Tokens differ between builds, but the order of methods whose names read alike does not.
    uint32_t uses = shget(gatherer->key_uses, full_name.data);
    shput(gatherer->key_uses, full_name.data, uses + 1);
    AUTO_FREE char *key = uses ? xasprintf("%s #%u", name, uses + 1) : xstrdup(name);
    struct coverage_method method = {name, key, .token = token};
    method.traits = traits_of(guest->metadata, token);
    add_hits(gatherer, covered, &method);
    for (const struct covered_method *twin = covered; (twin = twin->copying.next_twin);) {
        struct coverage_method part = {0};
        add_hits(gatherer, twin, &part);
        keep_points_that_ran(&part);
        merge_methods(&method, &part);
    }
    if (covered->copying.is_copied)
        leave_out_unseen(gatherer->merger.coverage, &method, buffer_text(&full_name));
    if (arrlenu(method.points)) {
        merger_add(&gatherer->merger, guest->name, guest->path, buffer_text(&class_name), &method);
    } else {
        arrfree(method.points);
        arrfree(method.branches);
    }
}

// An assembly that was never loaded gives way to another build of it that was.
static bool is_superseded(const struct cover *cover, const struct guest_module *guest)
{
    array_each (other, cover->modules)
        if (!guest->offers && other->guest->offers && strcmp(other->guest->name, guest->name) == 0)
            return true;
    return false;
}

struct file_version {
    char *key; // the path
    const struct covered_document *value;
};

// Two builds in one run may come from two versions of a file, whose lines cannot be mixed. The one
// that is on disk is reported, or else the first.
static struct file_version *choose_versions(const struct cover *cover)
{
    struct file_version *versions = NULL;
    array_each (module, cover->modules) {
        if (is_superseded(cover, module->guest))
            continue;
        array_each (document, module->documents) {
            const struct covered_document *chosen =
                document->path ? shget(versions, document->path) : NULL;
            if (document->path && (!chosen || (chosen->has_changed && !document->has_changed)))
                shput(versions, document->path, document);
        }
    }
    return versions;
}

static bool is_of_other_version(struct file_version *versions, const struct covered_module *module,
                                const struct covered_method *method)
{
    const struct covered_document *document =
        &module->documents[module->points[method->points.first].at.document];
    return document->has_changed &&
           strcmp(document->checksum, shget(versions, document->path)->checksum) != 0;
}

void coverage_add_run(struct coverage *coverage, const struct cover *cover)
{
    struct gatherer gatherer;
    merger_init(&gatherer.merger, coverage, cover->instrumenter.mode == MODE_COUNTS);
    struct file_version *versions = choose_versions(cover);
    array_each (module, cover->modules) {
        if (is_superseded(cover, module->guest))
            continue;
        AUTO_FREE uint32_t *files = xcalloc(arrlenu(module->documents), sizeof *files);
        gatherer.module = module;
        gatherer.files = files;
        gatherer.key_uses = NULL;
        sh_new_arena(gatherer.key_uses);
        array_each (method, module->methods)
            if (!method->copying.is_twin && !is_of_other_version(versions, module, method))
                add_method(&gatherer, method);
        shfree(gatherer.key_uses);
    }
    shfree(versions);
    merger_deinit(&gatherer.merger);
}

void coverage_find_sources(struct coverage *coverage, struct source_finder *finder)
{
    array_each (file, coverage->files) {
        struct source_request request = {file->path, file->checksum, ""};
        struct source source;
        if (!*file->source && source_find(finder, &request, &source, NULL)) {
            file->source = arena_copy(&coverage->arena, buffer_span(&source.text));
            source_deinit(&source);
        }
    }
}
