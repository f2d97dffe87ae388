#include "profile/nettrace/code.h"

#include "base/bisect.h"
#include "formats/il_map.h"
#include "formats/method_flags.h"
#include "profile/nettrace/modules.h"

// Event IDs and flags, from the runtime's manifest ClrEtwAll.man.
enum {
    METHOD_LOAD = 143, // in the rundown, 143 and 144
    JIT_STARTED = 145,
    MODULE_LOAD = 152,
    ASSEMBLY_LOAD = 154,
    IL_MAP = 190,
    RUNDOWN_METHOD_END = 144,
    RUNDOWN_IL_MAP_START = 149,
    RUNDOWN_IL_MAP_END = 150,
    RUNDOWN_MODULE_START = 153,
    RUNDOWN_MODULE_END = 154,
    RUNDOWN_ASSEMBLY_START = 155,
    RUNDOWN_ASSEMBLY_END = 156,

    // Bodies overlap only where addresses were reused.
    MAX_OVERLAPS = 64
};

// An entry of an IL map.
struct place {
    uint32_t start, order;
    int32_t il_offset;
};

struct body {
    uint64_t start, end, time;
    uint64_t reach; // the highest `end` of this body and all before it
    size_t first;   // the first body with this start
    struct trace_method_name method;
    struct span il_offsets, native_offsets;
    struct place *places; // stb_ds array: those two, sorted on first use
    uint32_t flags, function;
};

struct load {
    struct body body;
    uint64_t started;
    uint32_t thread;
};

struct trace_code {
    struct profile *profile;
    struct trace_modules modules;
    struct body *bodies;
    struct load *loads;
    // By method ID: when the JIT began, and 1 + the index of the latest body.
    struct {
        uint64_t key, value;
    } * jit_starts, *latest_body;
    // The closing rundown sends a map just before its method.
    uint64_t mapped_method;
    struct span il_offsets, native_offsets;
    struct {
        uint64_t key;
        uint32_t value;
    } * frames; // by address, where only one body ever lay
};

struct trace_code *trace_code_new(struct profile *profile, bool use_assemblies)
{
    struct trace_code *code = xcalloc(1, sizeof *code);
    *code = (struct trace_code){profile, {profile, use_assemblies}};
    return code;
}

void trace_code_free(struct trace_code *code)
{
    trace_modules_deinit(&code->modules);
    array_each (body, code->bodies)
        arrfree(body->places);
    arrfree(code->bodies);
    arrfree(code->loads);
    hmfree(code->jit_starts);
    hmfree(code->latest_body);
    hmfree(code->frames);
    free(code);
}

static void add_method(struct trace_code *code, struct trace_event *event, uint32_t thread)
{
    struct cursor *in = &event->payload;
    uint64_t id = cursor_u64(in);
    struct body body = {.time = event->time, .method.module_id = cursor_u64(in)};
    body.start = cursor_u64(in);
    body.end = body.start + cursor_u32(in);
    body.method.token = cursor_u32(in);
    body.flags = cursor_u32(in);
    body.method.is_dynamic = body.flags & (METHOD_IS_DYNAMIC | METHOD_IS_STUB);
    body.method.type = trace_read_string(in);
    body.method.name = trace_read_string(in);
    body.method.signature = trace_read_string(in);
    if (in->failed)
        return;
    if (event->provider == PROVIDER_RUNDOWN && code->mapped_method == id) {
        body.il_offsets = code->il_offsets;
        body.native_offsets = code->native_offsets;
        code->mapped_method = 0;
    }
    arrput(code->bodies, body);
    hmput(code->latest_body, id, arrlenu(code->bodies));
    if (event->provider == PROVIDER_RUNTIME && !(body.flags & METHOD_IS_STUB)) {
        uint64_t started = hmget(code->jit_starts, id);
        arrput(code->loads,
               ((struct load){body, started && started < body.time ? started : body.time, thread}));
        hmput(code->jit_starts, id, 0);
    }
}

static void add_map(struct trace_code *code, struct trace_event *event, bool precedes_method)
{
    struct cursor *in = &event->payload;
    uint64_t id = cursor_u64(in);
    cursor_skip(in, 8 + 1); // version, extent
    size_t size = cursor_u16(in) * sizeof(uint32_t);
    struct span il_offsets = cursor_bytes(in, size), native_offsets = cursor_bytes(in, size);
    uint64_t number = hmget(code->latest_body, id);
    if (!in->failed && precedes_method) {
        code->mapped_method = id;
        code->il_offsets = il_offsets;
        code->native_offsets = native_offsets;
    } else if (!in->failed && number && !code->bodies[number - 1].il_offsets.size) {
        code->bodies[number - 1].il_offsets = il_offsets;
        code->bodies[number - 1].native_offsets = native_offsets;
    }
}

void trace_code_add(struct trace_code *code, struct trace_event *event, uint32_t thread)
{
    uint32_t id = event->id;
    bool rundown = event->provider == PROVIDER_RUNDOWN;
    if (id == METHOD_LOAD || (rundown && id == RUNDOWN_METHOD_END)) {
        add_method(code, event, thread);
    } else if (!rundown && id == JIT_STARTED) {
        uint64_t method = cursor_u64(&event->payload);
        hmput(code->jit_starts, method, event->time);
    } else if (rundown ? id == RUNDOWN_IL_MAP_START || id == RUNDOWN_IL_MAP_END : id == IL_MAP) {
        add_map(code, event, id == RUNDOWN_IL_MAP_END);
    } else if (rundown ? id == RUNDOWN_MODULE_START || id == RUNDOWN_MODULE_END
                       : id == MODULE_LOAD) {
        trace_modules_add_module(&code->modules, event);
    } else if (rundown ? id == RUNDOWN_ASSEMBLY_START || id == RUNDOWN_ASSEMBLY_END
                       : id == ASSEMBLY_LOAD) {
        trace_modules_add_assembly(&code->modules, event);
    }
}

static enum code_kind kind_of(const struct body *body)
{
    if (body->flags & METHOD_IS_STUB)
        return CODE_RUNTIME;
    if (body->flags & METHOD_IS_DYNAMIC)
        return CODE_DYNAMIC;
    if (!(body->flags & METHOD_IS_JITTED))
        return CODE_PRECOMPILED;
    return method_flags_say_optimized(body->flags) ? CODE_OPTIMIZED : CODE_TIER0;
}

static enum method_outcome outcome_of(const struct body *body)
{
    enum jit_tier tier = method_flags_tier(body->flags);
    if (kind_of(body) == CODE_PRECOMPILED)
        return METHOD_PRECOMPILED;
    if (tier == JIT_TIER_1 || tier == JIT_TIER_OSR || tier == JIT_TIER_1_INSTRUMENTED)
        return METHOD_RECOMPILED;
    return body->flags & METHOD_WAS_REJECTED ? METHOD_REJECTED : METHOD_COMPILED;
}

static int compare_bodies(const void *left, const void *right)
{
    const struct body *a = left, *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start) : compare_u64(a->time, b->time);
}

// The rundown describes again what a load event has.
static bool is_repeat(const struct body *earlier, const struct body *body)
{
    return earlier->start == body->start && earlier->end == body->end &&
           earlier->method.token == body->method.token &&
           earlier->method.module_id == body->method.module_id &&
           span_equal(earlier->method.name, body->method.name);
}

void trace_code_finish(struct trace_code *code)
{
    array_each (load, code->loads) {
        struct profile_method_load row = {
            load->started, load->body.time - load->started, load->thread,
            trace_modules_function(&code->modules, &load->body.method, load->body.time),
            outcome_of(&load->body)};
        arrput(code->profile->method_loads, row);
    }
    array_sort(code->bodies, compare_bodies);
    size_t kept = 0;
    array_each (body, code->bodies) {
        struct body *last = kept ? &code->bodies[kept - 1] : NULL;
        if (last && is_repeat(last, body)) {
            if (!last->il_offsets.size) {
                last->il_offsets = body->il_offsets;
                last->native_offsets = body->native_offsets;
            }
            continue;
        }
        body->reach = max_u64(body->end, last ? last->reach : 0);
        body->first = last && last->start == body->start ? last->first : kept;
        code->bodies[kept++] = *body;
    }
    if (code->bodies)
        arrsetlen(code->bodies, kept);
}

// How many bodies sort no later than one that started at `address` and `time`.
static size_t bodies_up_to(const struct trace_code *code, uint64_t address, uint64_t time)
{
    const struct body key = {.start = address, .time = time};
    return bisect(i, arrlenu(code->bodies), compare_bodies(&code->bodies[i], &key) <= 0);
}

// The latest body described by `time`, or failing that the earliest described after it.
static struct body *find_body(struct trace_code *code, uint64_t address, uint64_t time,
                              bool *is_only)
{
    struct body *best = NULL;
    size_t end = bodies_up_to(code, address, UINT64_MAX), candidates = 0;
    for (int i = 0; i < MAX_OVERLAPS && end && code->bodies[end - 1].reach > address; i++) {
        size_t first = code->bodies[end - 1].first;
        size_t count = bodies_up_to(code, code->bodies[first].start, time);
        struct body *body = &code->bodies[count > first ? count - 1 : first];
        candidates += end - first;
        end = first;
        if (address >= body->end)
            continue;
        if (!best || (best->time > time ? body->time < best->time
                                        : body->time <= time && body->time > best->time))
            best = body;
    }
    *is_only = candidates <= 1;
    return best;
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start) : compare_u64(a->order, b->order);
}

// Of several entries for one native offset, the last counts.
static void sort_map(struct body *body)
{
    struct cursor il = cursor_of(body->il_offsets), native = cursor_of(body->native_offsets);
    arrput(body->places, ((struct place){0, 0, NO_IL_OFFSET}));
    for (uint32_t order = 1; cursor_remaining(&native); order++) {
        int32_t value = cursor_i32(&il);
        struct place place = {cursor_u32(&native), order, value == IL_MAP_PROLOG ? 0 : value};
        if (place.il_offset >= 0)
            arrput(body->places, place);
    }
    array_sort(body->places, compare_places);
}

static int32_t il_offset_at(struct body *body, uint64_t offset)
{
    if (!body->places)
        sort_map(body);
    const struct place *places = body->places;
    return places[bisect(i, arrlenu(places), places[i].start <= offset) - 1].il_offset;
}

struct trace_modules *trace_code_modules(struct trace_code *code)
{
    return &code->modules;
}

uint32_t trace_code_frame(struct trace_code *code, uint64_t address, uint64_t time)
{
    uint32_t frame = hmget(code->frames, address);
    if (frame)
        return frame;
    bool is_only;
    struct body *body = find_body(code, address, time, &is_only);
    if (body && !body->function)
        body->function = trace_modules_function(&code->modules, &body->method, body->time);
    if (body)
        frame = profile_frame(code->profile,
                              &(struct profile_frame){body->function, kind_of(body),
                                                      il_offset_at(body, address - body->start)});
    else
        frame = profile_label_frame(code->profile, CODE_UNKNOWN, FRAME_UNKNOWN);
    if (is_only)
        hmput(code->frames, address, frame);
    return frame;
}
