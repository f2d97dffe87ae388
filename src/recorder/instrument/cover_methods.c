// Plans the coverage of each method of one module.
#include "recorder/instrument/cover.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "recorder/instrument/counter_placement.h"
#include "recorder/instrument/exclusion.h"
#include "recorder/instrument/fsharp_branches.h"
#include "recorder/instrument/fsharp_copies.h"
#include "recorder/instrument/generated.h"

struct planner {
    struct covered_module *module;
    struct plan_builder *plan;
    const struct portable_pdb *pdb;
    struct source_text *texts; // by document
    // Of the method in hand:
    struct sequence_point *points;
    struct source_method method;
    struct decision_edge *edges;
    bool *wanted;
    uint32_t *counters;
};

static bool is_reported(const struct planner *planner, const struct sequence_point *point)
{
    return !point->hidden && planner->module->documents[point->document].path &&
           point->end_line - point->start_line < LONGEST_STATEMENT;
}

static bool read_points(struct planner *planner, uint32_t token)
{
    bool any = false;
    array_clear(planner->points);
    struct sequence_points points = portable_pdb_sequence_points(planner->pdb, token);
    for (struct sequence_point point; sequence_points_next(&points, &point);) {
        any |= is_reported(planner, &point);
        arrput(planner->points, point);
    }
    return any;
}

static void find_wanted(struct planner *planner)
{
    const struct source_method *method = &planner->method;
    array_clear(planner->wanted);
    array_each (point, method->points)
        arrput(planner->wanted,
               is_reported(planner, &point->at) && method->facts[point->index].entries);
    decisions_find(method, planner->texts, &planner->edges);
    size_t kept = 0;
    array_each (edge, planner->edges)
        if (is_reported(planner, &method->points[edge->point].at))
            planner->edges[kept++] = *edge;
    arrsetlen(planner->edges, kept);
}

static uint32_t indent_of(const struct source_text *text, uint32_t line)
{
    return (uint32_t)strspn(find_place(text, line, 1), " ");
}

// An optimized F# statement may hold the code of its lambda, which then has no lines of its own.
// That the statement ran says nothing about them, but for the later stages of its pipeline.
static void add_point(struct planner *planner, struct sequence_point at, uint32_t counter)
{
    const struct source_text *text = &planner->texts[at.document];
    uint32_t last = at.end_line, lines = 0;
    if (text->language == LANGUAGE_FSHARP && !planner->plan->is_debuggable && at.start_line < last)
        lines = statement_read(text, &at).lines_to_lambda;
    if (lines && lines <= last - at.start_line) {
        at.end_line = at.start_line + lines - 1;
        at.end_column = text->line_starts[at.end_line] - text->line_starts[at.end_line - 1];
    }
    arrput(planner->module->points, ((struct covered_point){at, counter, last - at.end_line}));
    for (uint32_t line = at.end_line + (lines == 1); lines && line <= last; line++) {
        struct sequence_point stage = at;
        stage.start_line = stage.end_line = line;
        stage.start_column = indent_of(text, line) + 1;
        stage.end_column = stage.start_column + 2;
        if (stage.start_column <= indent_of(text, at.end_line) + 1 &&
            text_starts_with(find_place(text, line, stage.start_column), "|>"))
            arrput(planner->module->points, ((struct covered_point){stage, counter}));
    }
}

static bool rewrite(struct planner *planner, uint32_t token)
{
    struct plan_builder *plan = planner->plan;
    struct source_method *method = &planner->method;
    if (!plan_begin_method(plan, token))
        return false;
    bool is_fsharp = planner->texts[planner->points->document].language == LANGUAGE_FSHARP;
    source_method_read(method, plan->module->metadata, &plan->body, planner->points,
                       is_state_machine_step(plan->module->metadata, token) ||
                           closes_fsharp_sequence(plan->module->metadata, token),
                       plan->is_runtime_async, is_fsharp);
    method->has_this = !metadata_is_static(plan->module->metadata, token);
    if (is_fsharp)
        fsharp_resume_conditions(method, planner->texts);
    find_wanted(planner);
    size_t point_count = arrlenu(method->points);
    arrsetlen(planner->counters, point_count + arrlenu(planner->edges) + 1);
    uint32_t *edge_counters = planner->counters + point_count;
    if (!place_counters(plan, method, planner->wanted, planner->edges, planner->counters,
                        &planner->module->sums) ||
        !plan_end_method(plan))
        return false;

    for (size_t i = 0; i < point_count; i++)
        if (planner->wanted[i])
            add_point(planner, method->points[i].at, planner->counters[i]);
    array_each (edge, planner->edges) {
        const struct sequence_point *at = &method->points[edge->point].at;
        struct covered_edge covered = {at->document, at->start_line,
                                       il_offset(&plan->body, edge->decision),
                                       il_offset(&plan->body, edge->outcome), *edge_counters++};
        arrput(planner->module->edges, covered);
    }
    return true;
}

static void plan_method(struct planner *planner, uint32_t token)
{
    struct covered_module *module = planner->module;
    struct covered_method method = {
        token, {(uint32_t)arrlenu(module->points)}, {(uint32_t)arrlenu(module->edges)}};
    if (!rewrite(planner, token))
        array_each (point, planner->points)
            if (is_reported(planner, point))
                arrput(module->points, ((struct covered_point){*point, NO_COUNTER}));
    method.points.count = (uint32_t)arrlenu(module->points) - method.points.first;
    method.edges.count = (uint32_t)arrlenu(module->edges) - method.edges.first;
    if (method.points.count)
        arrput(module->methods, method);
}

static bool passes_patterns(struct instrument_session *session, const struct guest_module *module,
                            uint32_t token)
{
    if (!session->includes && !session->excludes)
        return true;
    AUTO_BUFFER struct buffer name = {0};
    guest_module_method_name(module, token, &name);
    bool is_excluded = name_patterns_match(session->excludes, module->name, buffer_text(&name));
    return (!session->includes ||
            name_patterns_match(session->includes, module->name, buffer_text(&name))) &&
           !is_excluded;
}

void cover_plan_methods(struct cover *cover, struct covered_module *module,
                        struct plan_builder *plan)
{
    const struct guest_module *guest = module->guest;
    struct planner planner = {module, plan, &guest->symbols.pdb};
    AUTO_ARRAY bool *generated = NULL;
    array_each (document, module->documents) {
        arrput(generated, document->is_generated);
        struct source_text text = {0};
        if (document->path)
            source_text_init(&text, document->path,
                             document->text.size ? document->text.data : NULL);
        arrput(planner.texts, text);
        // Only the text tells what is inline, and so may have run as a copy.
        if (text.language == LANGUAGE_FSHARP && !text.text) {
            document->unread_path = document->path;
            document->path = NULL;
        }
    }
    AUTO_FREE bool *excluded =
        excluded_methods(guest, planner.pdb, cover->excluded_attributes.patterns,
                         cover->excluded_attributes.matched, generated);
    for (uint32_t row = 1; row <= metadata_row_count(guest->metadata, TABLE_METHOD_DEF); row++) {
        uint32_t token = token_of(TABLE_METHOD_DEF, row);
        if (passes_patterns(cover->session, guest, token) && !excluded[row] &&
            read_points(&planner, token))
            plan_method(&planner, token);
    }
    fsharp_find_copies(module, planner.texts, !plan->is_debuggable);
    array_each (text, planner.texts)
        source_text_deinit(text);
    arrfree(planner.texts);
    arrfree(planner.points);
    arrfree(planner.edges);
    arrfree(planner.wanted);
    arrfree(planner.counters);
    source_method_deinit(&planner.method);
}
