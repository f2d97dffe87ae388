// Turns the call trees in a process's arena into samples: one for each path of calls on each
// thread, with its self time as weight and its calls as count.
#include "recorder/instrument/trace.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "os/clock.h"
#include "os/ticks.h"
#include "profile/async.h"
#include "recorder/instrument/arena_reader.h"
#include "recorder/instrument/generated.h"
#include <ctype.h>

struct path {
    double self_ticks;
    uint32_t stack, thread; // the thread is 0 where there is no node
};

struct tree_reader {
    struct trace *trace;
    const struct arena_header *header;
    uint32_t process;
    uint64_t now;
    struct path *paths; // by a node's offset, divided by its size
    size_t path_count;
};

// An iterator's step tells its caller whether there is an item. An async method's returns nothing.
static const char *step_suffix(const struct metadata *metadata, uint32_t method)
{
    struct cursor signature = cursor_of(metadata_method_signature(metadata, method));
    signature_read_header(&signature);
    return cursor_peek(&signature) == ELEMENT_VOID ? ASYNC_STEP_SUFFIX : " [step]";
}

static uint32_t frame_of(struct trace *trace, uint32_t id)
{
    struct traced_method *method = &trace->methods[id];
    if (!method->frame && id == TRACE_ID_JIT) {
        method->frame = profile_label_frame(&trace->profile, CODE_JIT, "[JIT]");
    } else if (!method->frame) {
        AUTO_BUFFER struct buffer name = {0};
        guest_module_method_name(method->module, method->token, &name);
        // It has the name of the method that starts it, whose calls it must not add to.
        if (is_state_machine_step(method->module->metadata, method->token))
            buffer_string(&name, step_suffix(method->module->metadata, method->token));
        else if (metadata_has_async_flag(method->module->metadata, method->token))
            buffer_string(&name, " [calls only]");
        struct profile_function function = {buffer_text(&name),
                                            trace->modules[method->module->plan_id], method->token};
        struct profile_frame frame = {profile_function(&trace->profile, &function),
                                      method->is_debuggable ? CODE_TIER0 : CODE_TRACED,
                                      NO_IL_OFFSET};
        method->frame = profile_frame(&trace->profile, &frame);
    }
    return method->frame;
}

static uint32_t add_thread(struct tree_reader *reader, const struct arena_extent *extent)
{
    char name[sizeof extent->block->thread_name + 1] = "";
    memcpy(name, extent->block->thread_name, sizeof name - 1);
    return profile_add_thread(&reader->trace->profile,
                              &(struct profile_thread){reader->process, extent->owner, name});
}

static void read_node(struct tree_reader *reader, const struct arena_extent *extent,
                      uint32_t offset)
{
    struct trace_node node = *(const struct trace_node *)((const uint8_t *)reader->header + offset);
    struct path *path = &reader->paths[offset / sizeof node];
    if (node.id == TRACE_ID_ROOT && node.child)
        path->thread = add_thread(reader, extent);
    if (node.id == TRACE_ID_ROOT || node.id >= arrlenu(reader->trace->methods) ||
        node.parent >= offset)
        return;
    struct path *parent = &reader->paths[node.parent / sizeof node];
    // A call that was still running when the process ended lasted until then.
    double ticks = (double)node.ticks;
    if (node.entered && node.entered < reader->now)
        ticks += (double)(reader->now - node.entered);
    double calls = (double)node.calls;
    path->thread = parent->thread;
    path->stack =
        profile_stack(&reader->trace->profile, parent->stack, frame_of(reader->trace, node.id));
    path->self_ticks += ticks - calls * reader->header->inner_cost;
    parent->self_ticks -= ticks + calls * (reader->header->whole_cost - reader->header->inner_cost);
}

static void add_samples(struct trace *trace, struct profile_sample sample, uint32_t id,
                        uint64_t calls)
{
    trace->calls += id == TRACE_ID_JIT ? 0 : calls;
    // No real count is so large. It would take for ever to split up.
    for (calls = min_u64(calls, UINT64_C(1) << 48); calls > 0; calls -= sample.count) {
        sample.count = (uint32_t)min_u64(calls, UINT32_MAX);
        arrput(trace->profile.samples, sample);
        sample.weight = 0;
    }
}

static void add_unplaced(struct tree_reader *reader)
{
    struct trace *trace = reader->trace;
    struct profile *profile = &trace->profile;
    uint32_t root =
        profile_stack(profile, 0, profile_label_frame(profile, CODE_LABEL, FRAME_TRUNCATED));
    uint32_t thread = profile_add_thread(profile, &(struct profile_thread){reader->process});
    for (uint32_t id = FIRST_TRACE_ID; id < arrlenu(trace->methods); id++) {
        uint64_t calls = reader->header->unplaced_calls[id];
        if (!calls)
            continue;
        struct profile_sample sample = {.thread = thread,
                                        .stack = profile_stack(profile, root, frame_of(trace, id))};
        add_samples(trace, sample, id, calls);
        trace->unplaced_calls += calls;
    }
}

static uint32_t add_process(struct profile *profile, const struct guest_process *process)
{
    const char *version = process->runtime_folder ? path_file_name(process->runtime_folder) : "";
    struct profile_process row = {process->channel.peer_pid, process->program,
                                  isdigit((unsigned char)*version) ? version : "unknown"};
    return profile_add_process(profile, &row);
}

void trace_collect(struct instrumenter *self, const struct guest_process *process)
{
    struct trace *trace = (struct trace *)self;
    struct tree_reader reader = {trace, (const struct arena_header *)process->arena.data,
                                 add_process(&trace->profile, process), ticks_now()};
    double tick = (double)(clock_now() - trace->start_time) /
                  (double)max_u64(reader.now - trace->start_ticks, 1);
    trace->probe_cost = reader.header->whole_cost * tick;

    const size_t node_size = sizeof(struct trace_node);
    AUTO_ARRAY struct arena_extent *extents = arena_extents(&process->arena, node_size);
    array_each (extent, extents)
        reader.path_count = max_u64(reader.path_count, extent->items / node_size + extent->count);
    AUTO_FREE struct path *paths = reader.paths = xcalloc(reader.path_count + 1, sizeof *paths);
    array_each (extent, extents)
        for (uint32_t i = 0; i < extent->count; i++)
            read_node(&reader, extent, extent->items + i * (uint32_t)node_size);

    array_each (extent, extents) {
        const struct trace_node *nodes = (const void *)(process->arena.data + extent->items);
        for (uint32_t i = 0; i < extent->count; i++) {
            const struct path *path = &paths[extent->items / node_size + i];
            double time = path->self_ticks * tick;
            struct profile_sample sample = {.weight = time > 0 && time < 1e18 ? (uint64_t)time : 0,
                                            .thread = path->thread,
                                            .stack = path->stack};
            if (path->thread && path->stack)
                add_samples(trace, sample, nodes[i].id, nodes[i].calls);
        }
    }
    if (reader.header->overflowed)
        add_unplaced(&reader);
}
