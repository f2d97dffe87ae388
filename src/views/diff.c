#include "views/diff.h"

#include "base/text.h"
#include "formats/namesakes.h"
#include "views/call_tree.h"
#include "views/costs.h"
#include "views/names.h"
#include "wire/records.h"
#include <math.h>

// The hashes of a function's qualified name, with assemblies and without. Both are 0 if it has
// none.
struct qualified_keys {
    uint64_t full, plain;
    bool needs_assemblies;
};

static struct qualified_keys keys_of(const struct view *view, uint32_t function)
{
    const char *qualified = view->profile->functions[function].qualified_name;
    if (!*qualified)
        return (struct qualified_keys){0};
    struct buffer text AUTO_BUFFER = {0};
    uint64_t plain = namesakes_spell(qualified, false, &text);
    uint64_t full = namesakes_spell(qualified, true, &text);
    return (struct qualified_keys){
        full, plain, full != plain && !strcmp(text.data, function_name(view, function))};
}

// A type may move to another assembly, and a trace gives none.
static struct diff_function *find_qualified(struct diff *diff, struct qualified_keys keys)
{
    uint64_t number = keys.full ? word_table_get(&diff->by_qualified_name, keys.full) : 0;
    if (!number && keys.full && !keys.needs_assemblies)
        number = word_table_get(&diff->by_qualified_name, keys.plain);
    return number ? &diff->functions[number - 1] : NULL;
}

// One side may show a function's qualified name, and the other, which lacks its namesake, not. The
// row then takes the longer name, which leaves the short one to whatever else has it.
static void take_qualified_name(struct diff *diff, const struct view *view, uint32_t function)
{
    const char *name = function_name(view, function);
    if (name == view->profile->functions[function].name)
        return;
    struct qualified_keys keys = keys_of(view, function);
    struct diff_function *row = find_qualified(diff, keys);
    if (!row || strlen(name) <= strlen(row->name))
        return;
    (void)shdel(diff->by_name, row->name);
    if (keys.needs_assemblies)
        word_table_remove(&diff->by_qualified_name, keys.plain);
    row->name = name;
}

static uint32_t find_or_add(struct diff *diff, const struct view *view, uint32_t function)
{
    const char *name = function_name(view, function);
    struct qualified_keys keys = keys_of(view, function);
    const struct diff_function *row = find_qualified(diff, keys);
    if (row)
        return (uint32_t)(row - diff->functions);
    ptrdiff_t known = shgeti(diff->by_name, name);
    uint32_t index = known >= 0 ? diff->by_name[known].value : (uint32_t)arrlenu(diff->functions);
    if (known < 0) {
        arrput(diff->functions, ((struct diff_function){name}));
        shput(diff->by_name, name, index);
    }
    if (keys.full)
        word_table_put(&diff->by_qualified_name, keys.full, index + 1);
    if (keys.full && !keys.needs_assemblies)
        word_table_put(&diff->by_qualified_name, keys.plain, index + 1);
    return index;
}

// Returns, by function of the view, its index in the diff. The caller frees it.
static uint32_t *match_functions(struct diff *diff, const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE bool *frame_is_used = reached_frames(view);
    uint32_t *index_of = xcalloc(arrlenu(profile->functions), sizeof *index_of);
    for (size_t frame = 0; frame < arrlenu(profile->frames); frame++)
        index_of[view->function_of[frame]] |= frame_is_used[frame];
    for (uint32_t function = 0; function < arrlenu(profile->functions); function++)
        if (index_of[function])
            take_qualified_name(diff, view, function);
    for (uint32_t function = 0; function < arrlenu(profile->functions); function++) {
        if (!index_of[function])
            continue;
        uint32_t index = index_of[function] = find_or_add(diff, view, function);
        diff->functions[index].module = function_module(view, function)->name;
    }
    return index_of;
}

static bool has_every_lock_wait(const struct profile *profile)
{
    size_t count = 0;
    array_each (sample, profile->samples)
        count += sample->event == EVENT_LOCKS;
    return count < WIRE_EVENTS_BEFORE_THINNING;
}

static double mean_sample_weight(const struct view *view)
{
    enum profile_event event = view->selection.event;
    if (view->profile->info.has_calls || !view->samples || event == EVENT_EXCEPTIONS ||
        (event == EVENT_LOCKS && has_every_lock_wait(view->profile)))
        return 0;
    double mean = (double)view->weight / (double)view->samples;
    // One row of wall time stands for all the looks that found its thread in the same place.
    uint64_t look = max_u64(view->profile->info.wall_interval, WIRE_SHORTEST_WALL_INTERVAL);
    return event == EVENT_WALL ? fmin(mean, (double)look) : mean;
}

void diff_add_side(struct diff *diff, enum diff_side side, const struct view *view)
{
    diff->views[side] = view;
    uint64_t earlier = diff->views[DIFF_BEFORE]->whole;
    diff->scale =
        diff->normalize && earlier && view->whole ? (double)earlier / (double)view->whole : 1;
    diff->sample_weight[side] = mean_sample_weight(view) * diff->scale;

    AUTO_FREE uint32_t *index_of = match_functions(diff, view);
    size_t frame_count = arrlenu(view->profile->frames);
    diff->function_of[side] = xcalloc(frame_count, sizeof(uint32_t));
    for (size_t frame = 0; frame < frame_count; frame++)
        diff->function_of[side][frame] = index_of[view->function_of[frame]];
    // Summed by name, since one stack may pass through two functions that share it.
    AUTO_ARRAY struct cost *costs =
        costs_by_key(view, diff->function_of[side], arrlenu(diff->functions));
    array_each (cost, costs) {
        diff->functions[cost->key].self[side] = cost->self;
        diff->functions[cost->key].total[side] = cost->total;
    }
}

void diff_deinit(struct diff *diff)
{
    arrfree(diff->functions);
    shfree(diff->by_name);
    word_table_deinit(&diff->by_qualified_name);
    free(diff->function_of[DIFF_BEFORE]);
    free(diff->function_of[DIFF_AFTER]);
}

enum diff_side diff_base(const struct diff *diff)
{
    return diff->views[DIFF_BEFORE]->whole ? DIFF_BEFORE : DIFF_AFTER;
}

// Sample counts are taken as Poisson, so the variance of a weight is that weight times one
// sample's.
struct diff_change diff_change(const struct diff *diff, const uint64_t weights[DIFF_SIDES])
{
    double before = (double)weights[DIFF_BEFORE], after = (double)weights[DIFF_AFTER] * diff->scale;
    double margin = DIFF_NOISE_SIGMAS * sqrt(before * diff->sample_weight[DIFF_BEFORE] +
                                             after * diff->sample_weight[DIFF_AFTER]);
    double one_percent = (double)max_u64(diff->views[diff_base(diff)]->whole, 1) / 100;
    return (struct diff_change){(after - before) / one_percent, margin / one_percent,
                                fabs(after - before) <= margin};
}

// With siblings in order of their function, two trees merge as two sorted lists do.
struct merger {
    struct earlier_node {
        uint32_t depth, function;
        uint64_t self;
    } * earlier;
    size_t next; // the first of `earlier` that has not been visited
    diff_visitor *visit;
    void *context;
};

static void keep_earlier(void *context, const struct tree_node *node)
{
    struct merger *merger = context;
    arrput(merger->earlier, ((struct earlier_node){node->depth, node->key, node->self}));
}

// Visits the earlier side's nodes up to this place. Returns the self weight of the one there, or 0.
static uint64_t advance_earlier(struct merger *merger, uint32_t depth, uint32_t function)
{
    while (merger->next < arrlenu(merger->earlier)) {
        struct earlier_node node = merger->earlier[merger->next];
        if (node.depth < depth || (node.depth == depth && node.function > function))
            break;
        merger->next++;
        if (node.depth == depth && node.function == function)
            return node.self;
        merger->visit(merger->context, &(struct diff_node){node.depth, node.function, {node.self}});
    }
    return 0;
}

static void merge_later(void *context, const struct tree_node *node)
{
    struct merger *merger = context;
    uint64_t earlier = advance_earlier(merger, node->depth, node->key);
    merger->visit(merger->context,
                  &(struct diff_node){node->depth, node->key, {earlier, node->self}});
}

void diff_visit_tree(const struct diff *diff, diff_visitor *visit, void *context)
{
    struct merger merger = {.visit = visit, .context = context};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        call_tree_visit(diff->views[side],
                        &(struct tree_request){
                            diff->function_of[side], arrlenu(diff->functions), .by_key = true,
                            .visit = side == DIFF_BEFORE ? keep_earlier : merge_later,
                            .context = &merger});
    advance_earlier(&merger, 0, UINT32_MAX);
    arrfree(merger.earlier);
}

struct ranked {
    uint32_t function;
    int standing; // 2 when its self weight really changed, 1 when only its total did
    double size;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->standing != b->standing)
        return b->standing - a->standing;
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return compare_u64(a->function, b->function);
}

uint32_t *diff_ranking(const struct diff *diff)
{
    AUTO_ARRAY struct ranked *ranked = NULL;
    for (uint32_t i = 0; i < arrlenu(diff->functions); i++) {
        struct diff_change self = diff_change(diff, diff->functions[i].self);
        struct diff_change total = diff_change(diff, diff->functions[i].total);
        int standing = self.is_noise ? !total.is_noise : 2;
        arrput(ranked,
               ((struct ranked){i, standing, fabs(standing == 1 ? total.percent : self.percent)}));
    }
    array_sort(ranked, compare_ranked);
    uint32_t *order = NULL;
    array_each (entry, ranked)
        arrput(order, entry->function);
    return order;
}

static bool grew(const struct diff *diff, const char *what, const char *measure,
                 const uint64_t weights[DIFF_SIDES], double percent, struct error *reason)
{
    struct diff_change change = diff_change(diff, weights);
    bool is_from_nothing = diff_base(diff) == DIFF_AFTER; // which is over any limit
    if (change.is_noise || (change.percent <= percent && !is_from_nothing))
        return false;
    enum unit unit = diff->views[DIFF_BEFORE]->unit;
    AUTO_FREE char *growth = is_from_nothing
                                 ? xstrdup("from nothing")
                                 : xasprintf("by %.1f%% of the earlier profile", change.percent);
    error_format(reason, "%.600s went from %s to %s%s: up %s, over the limit of %g%%", what,
                 quantity(unit, weights[DIFF_BEFORE]).text,
                 quantity(unit, weights[DIFF_AFTER]).text, measure, growth, percent);
    return true;
}

// Such a function has a new name in each build, so it seems to grow from nothing.
static bool is_address_in_rebuilt_module(const struct diff *diff,
                                         const struct diff_function *function)
{
    if (!strstr(function->name, "+0x"))
        return false;
    array_each (before, diff->views[DIFF_BEFORE]->profile->modules) {
        if (strcmp(before->name, function->module) != 0)
            continue;
        array_each (after, diff->views[DIFF_AFTER]->profile->modules)
            if (strcmp(after->name, before->name) == 0 &&
                strcmp(after->identity.id, before->identity.id) != 0)
                return true;
    }
    return false;
}

bool diff_exceeds(const struct diff *diff, double percent, struct error *reason)
{
    AUTO_ARRAY uint32_t *order = diff_ranking(diff);
    array_each (index, order) {
        const struct diff_function *function = &diff->functions[*index];
        if ((grew(diff, function->name, " (self)", function->self, percent, reason) ||
             grew(diff, function->name, " (total)", function->total, percent, reason)) &&
            !is_address_in_rebuilt_module(diff, function))
            return true;
    }
    uint64_t whole[] = {diff->views[DIFF_BEFORE]->weight, diff->views[DIFF_AFTER]->weight};
    return grew(diff, "the whole", "", whole, percent, reason);
}
