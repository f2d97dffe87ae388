#include "agent/instrument/tracer.h"

#include "agent/instrument/arena.h"
#include "os/guest.h"
#include "os/thread.h"
#include "os/ticks.h"

enum {
    FIRST_BLOCK_NODES = 8,
    LARGEST_BLOCK_NODES = 4096,
    CALIBRATION_ROUNDS = 15,
    CALIBRATION_CALLS = 400
};

struct thread_trace {
    struct trace_node *current; // NULL before the first call, and while `unplaced` is not 0
    struct trace_node *paused;  // what `current` was before that
    struct trace_node *spare, *spare_end;
    uint32_t block_nodes;
    uint32_t unplaced; // running calls that found no room in the tree
};

PROBE_LOCAL struct thread_trace trace;

static struct trace_node *new_node(uint32_t id, const struct trace_node *parent)
{
    if (trace.spare == trace.spare_end) {
        KEEP_ERRNO;
        trace.block_nodes = (uint32_t)min_u64(max_u64(trace.block_nodes * 2ull, FIRST_BLOCK_NODES),
                                              LARGEST_BLOCK_NODES);
        struct probe_block *block =
            probe_arena->overflowed
                ? NULL
                : probe_arena_take(guest_thread_id(), trace.block_nodes, sizeof *trace.spare);
        if (!block)
            return NULL;
        if (!parent)
            thread_own_name(block->thread_name, sizeof block->thread_name);
        trace.spare = (struct trace_node *)(block + 1);
        trace.spare_end = trace.spare + trace.block_nodes;
    }
    struct trace_node *node = trace.spare++;
    node->parent = parent ? probe_arena_offset(parent) : 0;
    node->id = id;
    return node;
}

// The link that leads to a child, or the empty one where that child belongs.
static uint32_t *child_link(struct trace_node *parent, uint32_t id)
{
    uint32_t *link = &parent->child;
    for (uint32_t bits = id; *link; bits >>= 1) {
        struct trace_node *node = probe_arena_at(*link);
        if (node->id == id)
            break;
        link = &node->siblings[bits & 1];
    }
    return link;
}

static void begin_call(struct trace_node *node)
{
    trace.current = node;
    node->calls++;
    node->entered = ticks_now();
}

__attribute__((noinline)) static void enter_new_path(uint32_t id)
{
    if (!trace.current && !trace.unplaced)
        trace.current = new_node(TRACE_ID_ROOT, NULL);
    struct trace_node *node = trace.current ? new_node(id, trace.current) : NULL;
    if (node) {
        *child_link(trace.current, id) = probe_arena_offset(node);
        begin_call(node);
        return;
    }
    if (trace.unplaced++ == 0)
        trace.paused = trace.current;
    trace.current = NULL;
    probe_arena->unplaced_calls[id]++;
}

static void end_call(struct trace_node *node, uint64_t now)
{
    uint64_t entered = node->entered;
    node->entered = 0;
    node->ticks += now - entered;
    trace.current = probe_arena_at(node->parent);
}

__attribute__((noinline)) static void end_abandoned_calls(uint32_t stack_mark)
{
    while (trace.current->stack_mark && (int32_t)(stack_mark - trace.current->stack_mark) >= 0)
        end_call(trace.current, ticks_now());
}

static inline void enter_from(uint32_t id, uint32_t stack_mark)
{
    if (trace.current && trace.current->stack_mark)
        end_abandoned_calls(stack_mark);
    uint32_t child = trace.current ? *child_link(trace.current, id) : 0;
    if (child)
        begin_call(probe_arena_at(child));
    else
        enter_new_path(id);
}

#define CALLERS_STACK_MARK ((uint32_t)(uintptr_t)__builtin_dwarf_cfa() | 1)

void tracer_enter(uintptr_t id)
{
    enter_from((uint32_t)id, CALLERS_STACK_MARK);
}

void tracer_enter_jit(void)
{
    enter_from(TRACE_ID_JIT, CALLERS_STACK_MARK);
    if (trace.current)
        trace.current->stack_mark = CALLERS_STACK_MARK;
}

void tracer_caught(uintptr_t id)
{
    while (trace.current && trace.current->stack_mark && trace.current->id != id)
        end_call(trace.current, ticks_now());
}

__attribute__((noinline)) static void leave_out_of_turn(uint32_t id, uint64_t now)
{
    if (trace.unplaced) {
        if (--trace.unplaced == 0)
            trace.current = trace.paused;
        return;
    }
    struct trace_node *node = trace.current;
    while (node && node->id != id)
        node = node->parent ? probe_arena_at(node->parent) : NULL;
    while (node && node->entered)
        end_call(trace.current, now);
}

void tracer_leave(uintptr_t id)
{
    uint64_t now = ticks_now();
    if (trace.current && trace.current->id == id)
        end_call(trace.current, now);
    else
        leave_out_of_turn((uint32_t)id, now);
}

uint32_t tracer_current(void)
{
    return trace.current ? trace.current->id : TRACE_ID_ROOT;
}

static int compare_costs(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static double median_cost(uint64_t *rounds)
{
    qsort(rounds, CALIBRATION_ROUNDS, sizeof *rounds, compare_costs);
    uint64_t median = rounds[CALIBRATION_ROUNDS / 2];
    return (double)median / CALIBRATION_CALLS;
}

// It runs before any traced call, and leaves two nodes that count as unused.
void tracer_calibrate(void)
{
    void (*volatile enter)(uintptr_t) = tracer_enter, (*volatile leave)(uintptr_t) = tracer_leave;
    enter(FIRST_TRACE_ID);
    struct trace_node *node = trace.current;
    leave(FIRST_TRACE_ID);
    if (!node)
        return;
    uint64_t inner[CALIBRATION_ROUNDS], whole[CALIBRATION_ROUNDS];
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        node->ticks = 0;
        uint64_t start = ticks_now();
        for (int call = 0; call < CALIBRATION_CALLS; call++) {
            enter(FIRST_TRACE_ID);
            leave(FIRST_TRACE_ID);
        }
        whole[round] = ticks_now() - start;
        inner[round] = node->ticks;
    }
    probe_arena->inner_cost = median_cost(inner);
    probe_arena->whole_cost = median_cost(whole);
    *node = (struct trace_node){0};
    trace = (struct thread_trace){0};
}
