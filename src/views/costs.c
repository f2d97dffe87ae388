#include "views/costs.h"

enum {
    FEW_KEYS = 16
};

static void add_self(const struct view *view, uint32_t stack, struct cost *cost)
{
    cost->seen = true;
    cost->self += view->self[stack];
    cost->calls += view->calls ? view->calls[stack] : 0;
}

// A key's total is the weight walked past while it was anywhere on the path.
static void sum_by_walking(const struct view *view, const uint32_t *key_of, struct cost *costs)
{
    AUTO_FREE uint32_t *on_path = xcalloc(arrlenu(costs), sizeof *on_path);
    uint64_t walked = 0;
    for (struct stack_walk walk = {0}; view_walk(view, &walk);) {
        uint32_t key = key_of[view->profile->stacks[walk.stack].frame];
        if (walk.leaving) {
            costs[key].total += --on_path[key] == 0 ? walked : 0;
            continue;
        }
        costs[key].total -= on_path[key]++ == 0 ? walked : 0;
        add_self(view, walk.stack, &costs[key]);
        walked += view->self[walk.stack];
    }
}

// A few keys fit a bit set for each stack. Memory is then read in order, which is much faster.
static void sum_by_sets(const struct view *view, const uint32_t *key_of, struct cost *costs)
{
    const struct profile_stack *stacks = view->profile->stacks;
    AUTO_FREE uint16_t *on_path = xcalloc(arrlenu(stacks), sizeof *on_path);
    for (uint32_t stack = 1; stack < arrlenu(stacks); stack++) {
        if (!view->reached[stack])
            continue;
        uint32_t key = key_of[stacks[stack].frame];
        on_path[stack] = (uint16_t)(on_path[stacks[stack].parent] | 1U << key);
        add_self(view, stack, &costs[key]);
        for (unsigned keys = view->self[stack] ? on_path[stack] : 0; keys; keys &= keys - 1)
            costs[__builtin_ctz(keys)].total += view->self[stack];
    }
}

struct cost *costs_by_key(const struct view *view, const uint32_t *key_of, size_t key_count)
{
    struct cost *costs = NULL;
    for (uint32_t key = 0; key < key_count; key++)
        arrput(costs, ((struct cost){key}));
    if (costs)
        (key_count <= FEW_KEYS ? sum_by_sets : sum_by_walking)(view, key_of, costs);
    return costs;
}

struct cost *costs_by_function(const struct view *view)
{
    return costs_by_key(view, view->function_of, arrlenu(view->profile->functions));
}

struct cost *costs_by_module(const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_ARRAY uint32_t *module_of = NULL;
    array_each (frame, profile->frames)
        arrput(module_of, profile->functions[frame->function].module);
    return costs_by_key(view, module_of, arrlenu(profile->modules));
}

struct cost *costs_by_kind(const struct view *view)
{
    AUTO_ARRAY uint32_t *kind_of = NULL;
    array_each (frame, view->profile->frames)
        arrput(kind_of, frame->kind);
    return costs_by_key(view, kind_of, CODE_KIND_COUNT);
}

static int compare_costs(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;
    if (a->self != b->self)
        return compare_u64(b->self, a->self);
    return a->total != b->total ? compare_u64(b->total, a->total) : compare_u64(a->key, b->key);
}

void costs_rank(struct cost *costs)
{
    size_t kept = 0;
    array_each (cost, costs)
        if (cost->seen)
            costs[kept++] = *cost;
    if (costs)
        stbds_header(costs)->length = kept;
    array_sort(costs, compare_costs);
}

enum code_kind *function_kinds(const struct view *view)
{
    const struct profile *profile = view->profile;
    size_t count = arrlenu(profile->functions);
    AUTO_FREE uint64_t *votes = xcalloc(count * CODE_KIND_COUNT, sizeof *votes);
    AUTO_FREE uint64_t *frame_votes = xcalloc(arrlenu(profile->frames), sizeof *frame_votes);
    // A function with no weight of its own takes the kind that it has on most paths.
    for (size_t i = 1; i < arrlenu(profile->stacks); i++)
        frame_votes[profile->stacks[i].frame] += view->self[i] + view->reached[i];
    for (size_t i = 0; i < arrlenu(profile->frames); i++)
        votes[(size_t)view->function_of[i] * CODE_KIND_COUNT + profile->frames[i].kind] +=
            frame_votes[i];
    enum code_kind *kinds = xcalloc(count, sizeof *kinds);
    for (size_t i = 0; i < count; i++)
        for (enum code_kind kind = 0; kind < CODE_KIND_COUNT; kind++)
            if (votes[i * CODE_KIND_COUNT + kind] > votes[i * CODE_KIND_COUNT + kinds[i]])
                kinds[i] = kind;
    return kinds;
}
