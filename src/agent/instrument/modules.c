#include "agent/instrument/modules.h"

#include "agent/instrument/arena.h"
#include "agent/instrument/counters.h"
#include "agent/instrument/link.h"
#include "agent/instrument/tracer.h"
#include "il/header.h"
#include "il/opcode.h"
#include "os/thread.h"

COM_METHOD(SetILFunctionBody, 24, clr_id module, uint32_t token, const uint8_t *body);
COM_METHOD(SetILInstrumentedCodeMap, 29, clr_id function, clr_bool first, uint32_t count,
           const struct plan_map_entry *);
// IMetaDataEmit
COM_METHOD(GetTokenFromSig, 23, const uint8_t *signature, uint32_t size, uint32_t *token);

enum {
    OPEN_FOR_WRITING = 1
};

// A body must last as long as its module, since the JIT may be reading it.
struct owned_body {
    struct owned_body *next;
    uint8_t bytes[];
};

struct method_state {
    uint8_t *body; // what the runtime was last given
    struct method_state *next_fresh;
    bool compiled;
};

// These are reused but never freed, so that the list can be read with no lock.
struct planned_module {
    _Atomic clr_id id; // 0 when unused
    struct planned_module *next;
    struct shared_memory memory;
    struct plan_header *plan;
    struct method_state *states; // parallel to the plan's methods
    struct method_state *fresh;  // those first compiled since the last recompilation
    struct owned_body *bodies;
    struct com_object *metadata; // unless in MODE_HITS
    uint32_t call_signature;
    bool is_collectible;
};

static struct com_object *info;
static enum instrument_mode mode;
static _Atomic(struct planned_module *) modules;
static struct thread_lock lock;

void modules_init(struct com_object *profiler_info, enum instrument_mode chosen_mode)
{
    info = profiler_info;
    mode = chosen_mode;
}

static void *plan_part(const struct planned_module *module, uint32_t offset)
{
    return module->memory.data + offset;
}

static const struct plan_method *plan_methods(const struct planned_module *module)
{
    return plan_part(module, module->plan->methods);
}

static const struct plan_relocation *relocations_of(const struct planned_module *module,
                                                    const struct plan_method *method)
{
    const struct plan_relocation *all = plan_part(module, module->plan->relocations);
    return all + method->relocations.first;
}

static struct planned_module *find_module(clr_id id)
{
    struct planned_module *module = modules;
    while (module && module->id != id)
        module = module->next;
    return module;
}

static int compare_tokens(const void *token, const void *method)
{
    return compare_u64(*(const uint32_t *)token, ((const struct plan_method *)method)->token);
}

struct planned_function modules_find(clr_id function)
{
    struct planned_function found = {function};
    clr_id class_id, module;
    uint32_t token;
    if (modules &&
        COM_CALL(info, GetFunctionInfo, function, &class_id, &module, &token) == CLR_OK && module)
        found.module = find_module(module);
    if (found.module)
        found.method = bsearch(&token, plan_methods(found.module), found.module->plan->method_count,
                               sizeof *found.method, compare_tokens);
    return found;
}

static uint8_t *copy_body(struct planned_module *module, const uint8_t *bytes, size_t size)
{
    struct owned_body *body = malloc(sizeof *body + size);
    if (!body)
        return NULL;
    body->next = module->bodies;
    module->bodies = body;
    return memcpy(body->bytes, bytes, size);
}

static void relocate(const struct planned_module *module, uint8_t *operand, uint32_t kind)
{
    if (kind == RELOCATE_SIGNATURE) {
        memcpy(operand, &module->call_signature, sizeof module->call_signature);
        return;
    }
    uintptr_t counters = (uintptr_t)plan_part(module, module->plan->counters);
    const uintptr_t bases[] = {[RELOCATE_COUNTER] = counters,
                               [RELOCATE_HIT] = counters,
                               [RELOCATE_PLAN] = (uintptr_t)module->plan,
                               [RELOCATE_COUNTERS] = (uintptr_t)counters_of_thread,
                               [RELOCATE_ENTER] = (uintptr_t)tracer_enter,
                               [RELOCATE_LEAVE] = (uintptr_t)tracer_leave};
    uint64_t value;
    memcpy(&value, operand, sizeof value);
    value += bases[kind];
    memcpy(operand, &value, sizeof value);
}

static void report_refusal(const struct planned_module *module, const struct plan_method *method)
{
    link_send((struct instrument_message){MESSAGE_REFUSED, module->plan->id, method->token},
              OS_NO_FILE);
}

static void set_body(struct planned_module *module, clr_id id, const struct plan_method *method)
{
    const uint8_t *bytes = plan_part(module, module->plan->bytes);
    uint8_t *body = copy_body(module, bytes + method->body.first, method->body.count);
    const struct plan_relocation *relocations = relocations_of(module, method);
    for (uint32_t i = 0; body && i < method->relocations.count; i++)
        relocate(module, body + relocations[i].offset, relocations[i].kind);
    if (body &&
        (!method->locals.count ||
         COM_CALL(module->metadata, GetTokenFromSig, bytes + method->locals.first,
                  method->locals.count, (uint32_t *)(body + IL_FAT_HEADER_LOCALS_AT)) >= CLR_OK) &&
        COM_CALL(info, SetILFunctionBody, id, method->token, body) == CLR_OK)
        module->states[method - plan_methods(module)].body = body;
    else
        report_refusal(module, method);
}

// The inliner guesses a method's size from a weight for each opcode. A `nop` has that of an average
// instruction, and these add up to about nothing.
static void blank_probe(uint8_t *probe)
{
    memset(probe, IL_CONV_I, HIT_PROBE_SIZE);
    probe[0] = IL_LDC_I4_0;
    probe[HIT_PROBE_SIZE - 1] = IL_POP;
}

// A probe that has fired has no more to say. The copy without it has the same offsets, so the map
// and the JIT's own profile still fit, and a compilation that is under way keeps the old body.
static void retire_probes(struct planned_module *module, struct method_state *state)
{
    const struct plan_method *method = plan_methods(module) + (state - module->states);
    const struct plan_relocation *relocations = relocations_of(module, method);
    uint8_t *body = NULL;
    for (uint32_t i = 0; i < method->relocations.count; i++) {
        const uint8_t *operand = state->body + relocations[i].offset;
        if (relocations[i].kind != RELOCATE_HIT || operand[-1] != IL_LDC_I8)
            continue;
        const volatile uint8_t *hit;
        memcpy(&hit, operand, sizeof hit);
        if (!*hit)
            continue;
        if (!body && !(body = copy_body(module, state->body, method->body.count)))
            return;
        blank_probe(body + relocations[i].offset - 1);
    }
    if (body && COM_CALL(info, SetILFunctionBody, module->id, method->token, body) == CLR_OK)
        state->body = body;
}

// What was first compiled lately is what an optimized method is likely to inline.
static void retire_fresh_probes(void)
{
    for (struct planned_module *module = modules; module; module = module->next)
        for (; module->fresh; module->fresh = module->fresh->next_fresh)
            retire_probes(module, module->fresh);
}

// The map cannot be set at module load, and on .NET 10 it is too late once compilation has ended.
static void prepare_first(struct planned_function function, struct method_state *state)
{
    struct planned_module *module = function.module;
    state->compiled = true;
    if (mode != MODE_HITS)
        set_body(module, module->id, function.method);
    if (!state->body)
        return;
    const struct plan_map_entry *map = plan_part(module, module->plan->map);
    COM_CALL(info, SetILInstrumentedCodeMap, function.id, true, function.method->map.count,
             map + function.method->map.first);
    if (mode == MODE_HITS) {
        state->next_fresh = module->fresh;
        module->fresh = state;
    }
}

void modules_prepare(struct planned_function function)
{
    struct planned_module *module = function.module;
    struct method_state *state = &module->states[function.method - plan_methods(module)];
    thread_lock(&lock);
    if (!state->compiled) {
        prepare_first(function, state);
    } else if (mode == MODE_HITS && state->body) {
        retire_probes(module, state);
        retire_fresh_probes();
    }
    thread_unlock(&lock);
}

static bool prepare_calls(struct planned_module *module, clr_id id)
{
    static const struct guid emitter = {
        0xba3fee4c, 0xecb9, 0x4e41, {0x83, 0xb7, 0x18, 0x3f, 0xa4, 0x1c, 0xd8, 0x59}};
    // The managed convention, one parameter, then the result's type and the parameter's.
    static const uint8_t counters_signature[] = {0, 1, 0x18, 0x18};
    static const uint8_t trace_signature[] = {0, 1, 0x01, 0x18};
    if (!probe_arena) {
        if ((mode == MODE_COUNTS && !counters_init()) || !probe_arena_open())
            return false;
        if (mode == MODE_TRACE)
            tracer_calibrate();
    }
    return COM_CALL(info, GetModuleMetaData, id, OPEN_FOR_WRITING, &emitter, &module->metadata) ==
               CLR_OK &&
           COM_CALL(module->metadata, GetTokenFromSig,
                    mode == MODE_TRACE ? trace_signature : counters_signature,
                    sizeof trace_signature, &module->call_signature) >= CLR_OK;
}

static void release(struct planned_module *module)
{
    module->id = 0;
    if (module->metadata)
        COM_CALL(module->metadata, Release);
    while (module->bodies) {
        struct owned_body *next = module->bodies->next;
        free(module->bodies);
        module->bodies = next;
    }
    free(module->states);
    shared_memory_deinit(&module->memory);
    module->metadata = NULL;
    module->states = module->fresh = NULL;
}

static struct planned_module *unused_module(void)
{
    struct planned_module *module = find_module(0);
    if (!module && (module = calloc(1, sizeof *module))) {
        module->next = modules;
        modules = module;
    }
    return module;
}

// Methods that may be inlined get their bodies now, since no callback comes before an inlining.
// The others get theirs when they are first compiled.
static void apply(struct planned_module *module, clr_id id)
{
    module->plan = plan_part(module, 0);
    module->states = calloc(module->plan->method_count + 1, sizeof *module->states);
    if (!module->states || (mode != MODE_HITS && !prepare_calls(module, id))) {
        release(module);
        return;
    }
    for (uint32_t i = 0; mode == MODE_HITS && i < module->plan->method_count; i++)
        set_body(module, id, &plan_methods(module)[i]);
    module->id = id;
    link_send((struct instrument_message){MESSAGE_APPLIED, module->plan->id}, OS_NO_FILE);
}

void modules_load(clr_id id)
{
    struct shared_memory memory;
    uint32_t flags = 0;
    if (!link_request_plan(info, id, &memory, &flags))
        return;
    thread_lock(&lock);
    struct planned_module *module = unused_module();
    if (module) {
        module->memory = memory;
        module->is_collectible = flags & MODULE_IS_COLLECTIBLE;
        apply(module, id);
    } else {
        shared_memory_deinit(&memory);
    }
    thread_unlock(&lock);
}

// Only a collectible module's code is sure to have stopped.
void modules_unload(clr_id id)
{
    thread_lock(&lock);
    struct planned_module *module = find_module(id);
    if (module && module->is_collectible)
        release(module);
    thread_unlock(&lock);
}
