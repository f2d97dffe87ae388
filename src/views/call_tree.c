#include "views/call_tree.h"

// One stack's share of a node.
struct member {
    uint32_t stack;
    uint32_t origin; // the stack whose own weight and calls it carries
    uint64_t total;
};

struct branch {
    struct tree_node node;
    size_t first, count; // its members
};

// A node's children are found only when it is visited, so memory follows the width of the tree
// and a branch that is left out costs nothing.
struct builder {
    const struct view *view;
    const struct tree_request *request;
    uint64_t *totals;         // by stack
    uint32_t *slot_of;        // by key: 1 + the index in `waiting` while children are grouped
    struct branch *waiting;   // the next to visit is last
    struct member *members;   // of the waiting branches, in the same order
    struct member *ungrouped; // of the children being gathered
};

static uint32_t frame_of(const struct builder *builder, uint32_t stack)
{
    return builder->view->profile->stacks[stack].frame;
}

static uint32_t key_of(const struct builder *builder, uint32_t stack)
{
    return builder->request->key_of[frame_of(builder, stack)];
}

static bool matches(const struct builder *builder, uint32_t stack)
{
    return view_matches(builder->view, builder->view->function_of[frame_of(builder, stack)]);
}

static void gather(struct builder *builder, uint32_t stack, uint64_t total)
{
    arrput(builder->ungrouped, ((struct member){stack, stack, total}));
}

static void gather_callees(struct builder *builder, uint32_t stack)
{
    const struct stack_links *links = builder->view->links;
    for (uint32_t child = links[stack].first_child; child; child = links[child].next_sibling)
        gather(builder, child, builder->totals[child]);
}

static void gather_outermost_matches(struct builder *builder)
{
    for (struct stack_walk walk = {0}; view_walk(builder->view, &walk);) {
        if (!walk.leaving && matches(builder, walk.stack)) {
            gather(builder, walk.stack, builder->totals[walk.stack]);
            walk.leaving = true;
        }
    }
}

// Under recursion a sample belongs to the innermost call, so that it counts once.
static void gather_innermost_matches(struct builder *builder)
{
    AUTO_ARRAY uint32_t *outer_slots = NULL;
    for (struct stack_walk walk = {0}; view_walk(builder->view, &walk);) {
        if (!matches(builder, walk.stack))
            continue;
        uint32_t *slot = &builder->slot_of[key_of(builder, walk.stack)];
        if (walk.leaving) {
            *slot = outer_slots ? arrpop(outer_slots) : 0;
            continue;
        }
        gather(builder, walk.stack, builder->totals[walk.stack]);
        if (*slot)
            builder->ungrouped[*slot - 1].total -= builder->totals[walk.stack];
        arrput(outer_slots, *slot);
        *slot = (uint32_t)arrlenu(builder->ungrouped);
    }
}

static void gather_roots(struct builder *builder)
{
    const struct view *view = builder->view;
    if (builder->request->from_match && builder->request->upward) {
        gather_innermost_matches(builder);
    } else if (builder->request->from_match) {
        gather_outermost_matches(builder);
    } else if (builder->request->upward) {
        for (uint32_t stack = 1; stack < arrlenu(view->profile->stacks); stack++)
            if (view->self[stack] || (view->calls && view->calls[stack]))
                gather(builder, stack, view->self[stack]);
    } else {
        gather_callees(builder, 0);
    }
}

static void gather_children(struct builder *builder, const struct branch *branch)
{
    for (size_t i = branch->first; i < branch->first + branch->count; i++) {
        struct member member = builder->members[i];
        if (!builder->request->upward) {
            gather_callees(builder, member.stack);
            continue;
        }
        member.stack = builder->view->profile->stacks[member.stack].parent;
        if (member.stack)
            arrput(builder->ungrouped, member);
    }
}

// Both put last what is to be visited first.
static int compare_keys(const void *left, const void *right)
{
    const struct tree_node *a = left, *b = right;
    return compare_u64(b->key, a->key);
}

static int compare_totals(const void *left, const void *right)
{
    const struct tree_node *a = left, *b = right;
    return a->total != b->total ? compare_u64(a->total, b->total) : compare_keys(a, b);
}

// Turns the gathered members into waiting branches, whose members replace those from `first` on.
static void group(struct builder *builder, uint32_t depth, size_t first)
{
    const struct view *view = builder->view;
    size_t start = arrlenu(builder->waiting);
    array_each (member, builder->ungrouped) {
        uint32_t key = key_of(builder, member->stack), frame = frame_of(builder, member->stack);
        if (!builder->slot_of[key]) {
            arrput(builder->waiting, ((struct branch){{key, frame, depth}}));
            builder->slot_of[key] = (uint32_t)arrlenu(builder->waiting);
        }
        struct branch *branch = &builder->waiting[builder->slot_of[key] - 1];
        branch->count++;
        branch->node.total += member->total;
        branch->node.self += view->self[member->origin];
        branch->node.calls += view->calls ? view->calls[member->origin] : 0;
        if (view->profile->frames[frame].kind == CODE_INLINED)
            branch->node.inlined += member->total;
    }
    size_t end = arrlenu(builder->waiting);
    if (end - start > 1)
        qsort(builder->waiting + start, end - start, sizeof *builder->waiting,
              builder->request->by_key ? compare_keys : compare_totals);
    for (size_t i = start; i < end; i++) {
        struct branch *branch = &builder->waiting[i];
        builder->slot_of[branch->node.key] = (uint32_t)i + 1;
        branch->first = first;
        first += branch->count;
        branch->count = 0;
    }
    arrsetlen(builder->members, first);
    array_each (member, builder->ungrouped) {
        struct branch *branch =
            &builder->waiting[builder->slot_of[key_of(builder, member->stack)] - 1];
        builder->members[branch->first + branch->count++] = *member;
    }
    for (size_t i = start; i < end; i++)
        builder->slot_of[builder->waiting[i].node.key] = 0;
    array_clear(builder->ungrouped);
}

void call_tree_visit(const struct view *view, const struct tree_request *request)
{
    const struct profile_stack *stacks = view->profile->stacks;
    AUTO_FREE uint64_t *totals = xcalloc(arrlenu(stacks), sizeof *totals);
    AUTO_FREE uint32_t *slot_of = xcalloc(request->key_count, sizeof *slot_of);
    for (size_t stack = arrlenu(stacks); stack-- > 1;) {
        totals[stack] += view->self[stack];
        totals[stacks[stack].parent] += totals[stack];
    }
    struct builder builder = {view, request, totals, slot_of};
    gather_roots(&builder);
    group(&builder, 0, 0);
    while (arrlenu(builder.waiting)) {
        struct branch branch = arrpop(builder.waiting);
        // What the user asked for by name is shown however small it is.
        if (branch.node.total < request->least && (branch.node.depth || !request->from_match))
            continue;
        request->visit(request->context, &branch.node);
        gather_children(&builder, &branch);
        group(&builder, branch.node.depth + 1, branch.first);
    }
    arrfree(builder.waiting);
    arrfree(builder.members);
    arrfree(builder.ungrouped);
}
