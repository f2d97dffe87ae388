// Keeps only what is still in use, so that memory does not grow with the length of a recording. The
// next file of a series also starts with a fresh profile.
#include "os/clock.h"
#include "recorder/code/compiled_code.h"
#include "recorder/runtime_state.h"

struct renewal {
    struct profile old, *profile; // NULL when it stays as it is
    // The new index for each old one, once it has been carried over.
    uint32_t *modules, *functions, *stacks;
    struct code_map *map;
};

static void carry_module(struct renewal *renewal, uint32_t *module)
{
    if (*module && !renewal->modules[*module])
        renewal->modules[*module] =
            profile_add_module(renewal->profile, &renewal->old.modules[*module]);
    *module = renewal->modules[*module];
}

static uint32_t carry_function(struct renewal *renewal, uint32_t function)
{
    if (function && !renewal->functions[function]) {
        struct profile_function row = renewal->old.functions[function];
        carry_module(renewal, &row.module);
        renewal->functions[function] = profile_function(renewal->profile, &row);
    }
    return renewal->functions[function];
}

static uint32_t carry_if_loaded(void *context, uint32_t function)
{
    struct renewal *renewal = context;
    bool is_loaded = renewal->modules[renewal->old.functions[function].module];
    return is_loaded ? carry_function(renewal, function) : 0;
}

static uint32_t carry_stack(struct renewal *renewal, uint32_t stack)
{
    const struct profile_stack *nodes = renewal->old.stacks;
    AUTO_ARRAY uint32_t *path = NULL;
    for (uint32_t node = stack; node && !renewal->stacks[node]; node = nodes[node].parent)
        arrput(path, node);
    while (arrlenu(path)) {
        uint32_t node = arrpop(path);
        struct profile_frame frame = renewal->old.frames[nodes[node].frame];
        frame.function = carry_function(renewal, frame.function);
        renewal->stacks[node] = profile_stack(renewal->profile, renewal->stacks[nodes[node].parent],
                                              profile_frame(renewal->profile, &frame));
    }
    return renewal->stacks[stack];
}

static bool carry_code(void *context, struct compiled_code *code)
{
    struct renewal *renewal = context;
    if (code->method.row && code_map_module(renewal->map, code->method.module) != code->method.row)
        return false; // its module has been unloaded
    if (renewal->profile)
        code->method.function = carry_function(renewal, code->method.function);
    return true;
}

static void carry_thread(struct renewal *renewal, struct thread *thread)
{
    thread->row = 0;
    thread->name = profile_string(renewal->profile, thread->name);
    thread->waiting_stack = carry_stack(renewal, thread->waiting_stack);
    thread->running_stack = thread->wall_since ? carry_stack(renewal, thread->running_stack) : 0;
    array_clear(thread->last_frames);
}

static void carry_process(struct renewal *renewal, struct process *process)
{
    struct profile *profile = renewal->profile;
    const char *version = renewal->old.processes[process->row].runtime;
    process->row = 0;
    process->name = profile_string(profile, process->name);
    for (size_t i = 0; i < hmlenu(process->threads); i++)
        carry_thread(renewal, process->threads[i].value);
    if (!process->agent)
        return;
    uint32_t row = process_row(profile, process);
    profile->processes[row].runtime = profile_string(profile, version);
    struct runtime_state *runtime = process->agent->runtime;
    renumber_methods(runtime, carry_if_loaded, renewal);
    forget_types(runtime);
    for (size_t i = 0; i < hmlenu(runtime->threads); i++)
        runtime->threads[i].name = profile_string(profile, runtime->threads[i].name);
    if (runtime->pause.label)
        runtime->pause.label = profile_string(profile, runtime->pause.label);
}

static void carry_maps(struct renewal *renewal, const struct processes *processes)
{
    struct {
        struct code_map *key;
    } *done = NULL; // a forked child may share its parent's
    for (size_t i = 0; i < hmlenu(processes->by_id); i++) {
        renewal->map = processes->by_id[i].value->map;
        if (hmgeti(done, renewal->map) >= 0)
            continue;
        hmputs(done, (__typeof__(*done)){renewal->map});
        code_map_renew(renewal->map, carry_code, renewal);
        code_map_mark_binaries(renewal->map);
    }
    hmfree(done);
}

static void carry_binaries(struct renewal *renewal, struct binaries *binaries)
{
    binaries_sweep(binaries);
    array_each (row, binaries->rows)
        carry_module(renewal, &(*row)->module);
    array_each (binary, binaries->all)
        carry_module(renewal, &(*binary)->native_module);
}

void session_close_unused(struct session *session)
{
    if (!binaries_are_heavy(&session->binaries))
        return;
    carry_maps(&(struct renewal){0}, &session->processes);
    binaries_close_unmarked(&session->binaries);
}

void session_renew(struct session *session)
{
    struct profile *profile = session->profile;
    struct renewal renewal = {*profile, profile,
                              xcalloc(arrlenu(profile->modules), sizeof(uint32_t)),
                              xcalloc(arrlenu(profile->functions), sizeof(uint32_t)),
                              xcalloc(arrlenu(profile->stacks), sizeof(uint32_t))};
    const struct profile_info *info = &renewal.old.info;
    profile_init(profile);
    profile->info = (struct profile_info){profile_string(profile, info->program),
                                          profile_string(profile, info->source),
                                          profile_string(profile, info->platform),
                                          info->start_unix_ns + info->duration,
                                          .period = info->period,
                                          .events = info->events};
    session->start += info->duration;
    carry_maps(&renewal, &session->processes);
    carry_binaries(&renewal, &session->binaries);
    carry_module(&renewal, &session->kernel_module);
    carry_module(&renewal, &session->describer.dynamic_module);
    for (size_t i = 0; i < hmlenu(session->processes.by_id); i++)
        carry_process(&renewal, session->processes.by_id[i].value);
    hmfree(session->kernel_frames);
    describer_forget(&session->describer);
    session->kernel_time_thread = 0;
    free(renewal.modules);
    free(renewal.functions);
    free(renewal.stacks);
    profile_deinit(&renewal.old);
}
