#include "agent/instrument/tracer.h"

#include "agent/instrument/arena.h"
#include "os/guest.h"
#include "os/thread.h"
#include "os/ticks.h"

enum {
    FIRST_BLOCK_NODES = 8,
    LARGEST_BLOCK_NODES = 4096,
    NESTED_COMPILATIONS = 4,
    CALIBRATION_ROUNDS = 15,
    CALIBRATION_CALLS = 400
};

struct thread_trace {
    struct trace_node *current; // NULL before the first call, and while `unplaced` is not 0
    struct trace_node *paused;  // what `current` was before that
    struct trace_node *spare, *spare_end;
    uint32_t block_nodes;
    uint32_t unplaced; // running calls that found no room in the tree

    // Compilations that have begun, innermost first. One that throws never ends, and is pushed out.
    uint32_t compilation_count;
    struct compilation {
        uintptr_t function;
        uint64_t start; // less `jit_ticks` at that moment, so that nested ones are left out
    } compilations[NESTED_COMPILATIONS];
    uint64_t jit_ticks;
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

static inline void enter_call(uint32_t id)
{
    uint32_t child = trace.current ? *child_link(trace.current, id) : 0;
    if (child)
        begin_call(probe_arena_at(child));
    else
        enter_new_path(id);
}

void tracer_enter(uintptr_t id)
{
    trace.compilation_count = 0; // they have failed, or their time would hold this call's
    enter_call((uint32_t)id);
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

void tracer_jit_started(uintptr_t function)
{
    if (!trace.current || trace.current->id == TRACE_ID_ROOT)
        return;
    for (size_t i = NESTED_COMPILATIONS - 1; i > 0; i--)
        trace.compilations[i] = trace.compilations[i - 1];
    trace.compilations[0] = (struct compilation){function, ticks_now() - trace.jit_ticks};
    trace.compilation_count += trace.compilation_count < NESTED_COMPILATIONS;
}

void tracer_jit_finished(uintptr_t function)
{
    size_t place = 0;
    while (place < trace.compilation_count && trace.compilations[place].function != function)
        place++;
    if (place == trace.compilation_count || !trace.current || trace.current->id == TRACE_ID_ROOT)
        return;
    uint64_t start = trace.compilations[place].start + trace.jit_ticks;
    trace.jit_ticks += ticks_now() - start;
    enter_call(TRACE_ID_JIT);
    if (trace.current)
        trace.current->entered = start;
    tracer_leave(TRACE_ID_JIT);
    trace.compilation_count -= (uint32_t)place + 1;
    memmove(trace.compilations, trace.compilations + place + 1,
            trace.compilation_count * sizeof *trace.compilations);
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
