#include "views/diff.h"

#include "views/call_tree.h"
#include "views/costs.h"
#include "views/names.h"
#include <math.h>

struct name_index {
    char *key;
    uint32_t value;
};

static void match_side(struct diff *diff, enum diff_side side, struct name_index **by_name)
{
    const struct view *view = diff->views[side];
    AUTO_FREE enum code_kind *kinds = function_kinds(view);
    AUTO_ARRAY struct cost *used = costs_by_function(view);
    AUTO_FREE uint32_t *index_of = xcalloc(arrlenu(used), sizeof *index_of);
    array_each (cost, used) {
        if (!cost->seen)
            continue;
        const char *name = function_name(view, cost->key);
        if (shgeti(*by_name, name) < 0) {
            shput(*by_name, name, (uint32_t)arrlenu(diff->functions));
            arrput(diff->functions, ((struct diff_function){name}));
        }
        index_of[cost->key] = shget(*by_name, name);
        struct diff_function *function = &diff->functions[index_of[cost->key]];
        function->module = function_module(view, cost->key)->name;
        function->kind = kinds[cost->key];
    }
    size_t frame_count = arrlenu(view->profile->frames);
    diff->function_of[side] = xcalloc(frame_count, sizeof(uint32_t));
    for (size_t frame = 0; frame < frame_count; frame++)
        diff->function_of[side][frame] = index_of[view->function_of[frame]];

    // Summed again by name, since one stack may pass through two functions that share it.
    AUTO_ARRAY struct cost *costs =
        costs_by_key(view, diff->function_of[side], arrlenu(diff->functions));
    array_each (cost, costs) {
        diff->functions[cost->key].self[side] = cost->self;
        diff->functions[cost->key].total[side] = cost->total;
    }
}

static double mean_sample_weight(const struct view *view)
{
    bool exact = view->calls || view->selection.event == EVENT_EXCEPTIONS;
    return exact || !view->samples ? 0 : (double)view->weight / (double)view->samples;
}

void diff_init(struct diff *diff, const struct view *before, const struct view *after,
               bool normalize)
{
    double scale = normalize && after->whole ? (double)before->whole / (double)after->whole : 1;
    *diff = (struct diff){
        {before, after}, scale, {mean_sample_weight(before), mean_sample_weight(after) * scale}};
    struct name_index *by_name = NULL;
    match_side(diff, DIFF_BEFORE, &by_name);
    match_side(diff, DIFF_AFTER, &by_name);
    shfree(by_name);
}

void diff_deinit(struct diff *diff)
{
    arrfree(diff->functions);
    free(diff->function_of[DIFF_BEFORE]);
    free(diff->function_of[DIFF_AFTER]);
}

// Sample counts are taken as Poisson, so the variance of a weight is that weight times one
// sample's.
struct diff_change diff_change(const struct diff *diff, const uint64_t weights[DIFF_SIDES])
{
    double before = (double)weights[DIFF_BEFORE], after = (double)weights[DIFF_AFTER] * diff->scale;
    double margin = DIFF_NOISE_SIGMAS * sqrt(before * diff->sample_weight[DIFF_BEFORE] +
                                             after * diff->sample_weight[DIFF_AFTER]);
    double one_percent = (double)max_u64(diff->views[DIFF_BEFORE]->whole, 1) / 100;
    return (struct diff_change){(after - before) / one_percent, margin / one_percent,
                                fabs(after - before) <= margin};
}

// Most nodes are first children, which directly follow their parent, so only the rest are hashed.
struct merger {
    struct diff_node *nodes;
    uint32_t earlier_count; // of the nodes that the earlier side made
    struct {
        uint64_t key; // the parent, then the function
        uint32_t value;
    } * earlier;
    uint32_t *path; // the node at each depth
    enum diff_side side;
};

static uint32_t find_earlier(struct merger *merger, uint32_t parent, uint32_t function)
{
    uint32_t first = parent + 1;
    if (first >= merger->earlier_count || merger->nodes[first].parent != parent)
        return 0;
    return merger->nodes[first].function == function
               ? first
               : hmget(merger->earlier, (uint64_t)parent << 32 | function);
}

static void merge_node(void *context, const struct tree_node *node)
{
    struct merger *merger = context;
    uint32_t parent = node->depth ? merger->path[node->depth - 1] : 0;
    uint32_t index = merger->side == DIFF_AFTER ? find_earlier(merger, parent, node->key) : 0;
    if (!index) {
        index = (uint32_t)arrlenu(merger->nodes);
        arrput(merger->nodes, ((struct diff_node){parent, node->key}));
    }
    if (merger->side == DIFF_BEFORE)
        merger->earlier_count = index + 1;
    if (merger->side == DIFF_BEFORE && index != parent + 1)
        hmput(merger->earlier, (uint64_t)parent << 32 | node->key, index);
    merger->nodes[index].self[merger->side] = node->self;
    merger->nodes[index].total[merger->side] = node->total;
    arrsetlen(merger->path, node->depth);
    arrput(merger->path, index);
}

struct diff_node *diff_tree(const struct diff *diff)
{
    struct merger merger = {0};
    arrput(merger.nodes, ((struct diff_node){.total = {diff->views[DIFF_BEFORE]->weight,
                                                       diff->views[DIFF_AFTER]->weight}}));
    for (; merger.side < DIFF_SIDES; merger.side++)
        call_tree_visit(diff->views[merger.side],
                        &(struct tree_request){diff->function_of[merger.side],
                                               arrlenu(diff->functions), .visit = merge_node,
                                               .context = &merger});
    hmfree(merger.earlier);
    arrfree(merger.path);
    return merger.nodes;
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
    if (change.is_noise || change.percent <= percent)
        return false;
    enum unit unit = diff->views[DIFF_BEFORE]->unit;
    error_format(
        reason,
        "%.600s went from %s to %s%s: up by %.1f%% of the earlier profile, over the limit of %g%%",
        what, quantity(unit, weights[DIFF_BEFORE]).text, quantity(unit, weights[DIFF_AFTER]).text,
        measure, change.percent, percent);
    return true;
}

bool diff_exceeds(const struct diff *diff, double percent, struct error *reason)
{
    AUTO_ARRAY uint32_t *order = diff_ranking(diff);
    array_each (index, order) {
        const struct diff_function *function = &diff->functions[*index];
        if (grew(diff, function->name, " (self)", function->self, percent, reason) ||
            grew(diff, function->name, " (total)", function->total, percent, reason))
            return true;
    }
    uint64_t whole[] = {diff->views[DIFF_BEFORE]->weight, diff->views[DIFF_AFTER]->weight};
    return grew(diff, "the whole", "", whole, percent, reason);
}
