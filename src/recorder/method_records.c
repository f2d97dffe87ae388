// Follows how each method gets its code: from an image, or from the JIT.
#include "formats/machine.h"
#include "formats/metadata_query.h"
#include "formats/readytorun.h"
#include "recorder/code/compiled_code.h"
#include "recorder/runtime_state.h"

enum {
    LARGEST_MODULE = 0x500 // in bytes of the runtime's structure for one, as far as its flag
};

// One word, which is not 0 once anything is known.
union function_history {
    uint64_t word;
    struct {
        uint32_t function; // in the profile; another one here means that the ID was reused
        uint32_t was_searched : 1, has_code : 1;
    };
};

struct dynamic_code {
    uint64_t key, value; // the function, and the start of its code
};

void forget_methods(struct runtime_state *runtime)
{
    arrfree(runtime->awaited_code);
    hmfree(runtime->dynamic_code);
    word_table_deinit(&runtime->functions);
}

void renumber_methods(struct runtime_state *runtime, uint32_t (*renumber)(void *, uint32_t),
                      void *context)
{
    struct word_table kept = {0};
    word_table_each (entry, &runtime->functions) {
        union function_history history = {entry->value};
        history.function = renumber(context, history.function);
        if (history.function || !history.has_code)
            word_table_put(&kept, entry->key, history.word);
    }
    word_table_deinit(&runtime->functions);
    runtime->functions = kept;
}

static union function_history history_of(const struct runtime_state *runtime, uint64_t id)
{
    return (union function_history){word_table_get(&runtime->functions, id)};
}

static void set_history(struct runtime_state *runtime, uint64_t id, union function_history history)
{
    word_table_put(&runtime->functions, id, history.word);
}

static void note_search(struct runtime_state *runtime, uint64_t id)
{
    union function_history history = history_of(runtime, id);
    history.was_searched = true;
    set_history(runtime, id, history);
}

// A method counts once, although a thunk, its variant and its ordinary code each have an ID.
static bool counts_elsewhere(struct runtime_state *runtime, const struct described_method *method)
{
    if (method->form != FORM_VARIANT && method->form != FORM_TWIN)
        return method->form == FORM_THUNK;
    uint64_t key = word_mix(method->module, method->function);
    set_history(runtime, key + method->form, (union function_history){.has_code = true});
    return history_of(runtime, key + (method->form == FORM_TWIN ? FORM_VARIANT : FORM_TWIN))
        .has_code;
}

static void add_method_load(struct session *session, struct process *process,
                            const struct wire_header *header, uint64_t start,
                            const struct described_method *method, enum method_outcome outcome)
{
    if (outcome != METHOD_RECOMPILED && counts_elsewhere(process->agent->runtime, method)) {
        if (outcome == METHOD_PRECOMPILED)
            return;
        outcome = METHOD_ADDITIONAL;
    }
    uint32_t thread =
        thread_row(session->profile, process, process_thread(process, header->thread));
    arrput(session->profile->method_loads,
           ((struct profile_method_load){session_time(session, start),
                                         header->time - min_u64(start, header->time), thread,
                                         method->function, outcome}));
    if (method->row && outcome <= METHOD_REJECTED)
        module_row_count(&session->binaries, method->row, outcome == METHOD_PRECOMPILED);
}

static void handle_precompiled(struct session *session, struct process *process,
                               struct agent_record *record, uint64_t id)
{
    struct runtime_state *runtime = process->agent->runtime;
    if (history_of(runtime, id).has_code)
        return;
    struct described_method method =
        describe_method(&session->describer, process->map, cursor_rest(&record->body));
    set_history(runtime, id,
                (union function_history){.function = method.function, .has_code = true});
    add_method_load(session, process, &record->header, record->header.time, &method,
                    METHOD_PRECOMPILED);
}

// When the runtime has given up on a whole image, it does not even search it.
static bool image_has_code(const struct described_method *method)
{
    if (!method->row || !method->row->binary || method->row->reason != REASON_USED ||
        method->is_instantiation)
        return false;
    struct r2r_image *image = managed_image_readytorun(method->row->binary->managed, NULL);
    return image && (method->form == FORM_VARIANT ? r2r_has_variant(image, method->token)
                                                  : r2r_has_code(image, 0, method->token));
}

// Debuggable code starts by testing its module's flag for "just my code". Nothing else tells that a
// debugger or another profiler has turned optimization off.
static bool is_debuggable(const struct compiled_code *code)
{
    uint64_t flag = machine_guard_of_call(code->parts[CODE_PART_INSTRUCTIONS], code->header.start);
    return flag - code->method.module < LARGEST_MODULE;
}

static bool may_be_optimized(const struct compiled_code *code)
{
    struct binary *binary = code->method.row ? code->method.row->binary : NULL;
    if (!binary)
        return true;
    const struct metadata *metadata = managed_image_metadata(binary->managed);
    return !metadata_is_debuggable(metadata) &&
           !metadata_forbids_optimizing(metadata, code->method.token) && !is_debuggable(code);
}

static enum code_kind kind_of(const struct compiled_code *code, bool had_code)
{
    if (code->method.is_dynamic)
        return CODE_DYNAMIC;
    bool is_optimized = code->header.tier == TIER_OPTIMIZED;
    if (code->header.tier == TIER_AS_DECLARED)
        is_optimized = may_be_optimized(code);
    else if (code->header.tier == TIER_UNKNOWN)
        is_optimized = had_code;
    return is_optimized ? CODE_OPTIMIZED : CODE_TIER0;
}

static void judge_compilation(struct session *session, struct process *process,
                              const struct wire_header *header, struct compiled_code *code)
{
    struct runtime_state *runtime = process->agent->runtime;
    uint64_t id = code->header.function;
    // A dynamic method is compiled once, and there may be no end of them.
    union function_history none = {0};
    union function_history history = code->method.row ? history_of(runtime, id) : none;
    if (history.has_code && history.function != code->method.function)
        history = none;

    if (runtime->hello.is_attached && image_has_code(&code->method))
        history.has_code = true; // its precompiled code has run unannounced
    enum method_outcome outcome = history.has_code ? METHOD_RECOMPILED : METHOD_COMPILED;
    if (!history.has_code && (history.was_searched || image_has_code(&code->method)))
        outcome = METHOD_REJECTED;
    code->kind = kind_of(code, history.has_code);
    history.function = code->method.function;
    history.has_code = true;
    if (code->method.row)
        set_history(runtime, id, history);

    const struct thread *thread = process_thread(process, header->thread);
    const struct jit_job *job = arrlenu(thread->jit_jobs) ? &arrlast(thread->jit_jobs) : NULL;
    add_method_load(session, process, header,
                    job && job->function == id ? job->start : header->time, &code->method, outcome);
}

// The agent may report a body twice, or one that is precompiled.
static bool is_known(const struct code_map *map, const struct compiled_code *code)
{
    const struct region *region = code_map_find(map, code->header.start);
    if (!region || !region->compiled)
        return region && region->kind == REGION_PRECOMPILED;
    const struct compiled_code *known = region->compiled;
    return known->header.start == code->header.start &&
           known->method.function == code->method.function &&
           span_equal(known->parts[CODE_PART_INSTRUCTIONS], code->parts[CODE_PART_INSTRUCTIONS]);
}

static struct compiled_code *read_code(struct session *session, struct process *process,
                                       struct cursor *body)
{
    struct compiled_code *code = compiled_code_new(body);
    if (code)
        code->method =
            describe_method(&session->describer, process->map, code->parts[CODE_PART_DESCRIPTION]);
    return code;
}

static void place_code(struct process *process, struct compiled_code *code)
{
    uint64_t start = code->header.start;
    if (!code->method.row)
        hmput(process->agent->runtime->dynamic_code, code->header.function, start);
    code_map_add(process->map, &(struct region){start, start + code->header.size, REGION_COMPILED,
                                                .compiled = code, code->method.collectible_module});
}

static void forget_dynamic_code(struct process *process, uint64_t function)
{
    struct runtime_state *runtime = process->agent->runtime;
    struct region *region = code_map_find(process->map, hmget(runtime->dynamic_code, function));
    if (region && region->compiled && region->compiled->header.function == function)
        code_map_remove(process->map, region);
    (void)hmdel(runtime->dynamic_code, function);
}

void forget_all_dynamic_code(struct process *process)
{
    const struct runtime_state *runtime = process->agent->runtime;
    while (hmlenu(runtime->dynamic_code))
        forget_dynamic_code(process, runtime->dynamic_code[0].key);
}

void handle_code(struct session *session, struct process *process, struct agent_record *record)
{
    struct compiled_code *code = read_code(session, process, &record->body);
    if (!code || is_known(process->map, code)) {
        free(code);
        return;
    }
    judge_compilation(session, process, &record->header, code);
    place_code(process, code);
}

void handle_earlier_code(struct session *session, struct process *process, struct cursor *body)
{
    struct compiled_code *code = read_code(session, process, body);
    // What is there already was reported as it was compiled, and so is newer. And a module that is
    // not listed is waiting to unload.
    if (!code || code_map_find(process->map, code->header.start) || code->method.lacks_module) {
        free(code);
        return;
    }
    code->kind = kind_of(code, false);
    if (code->method.row)
        set_history(process->agent->runtime, code->header.function,
                    (union function_history){.function = code->method.function, .has_code = true});
    place_code(process, code);
}

// Both a callback and an event may tell of one compilation.
static void start_job(struct process *process, const struct wire_header *header, uint64_t id)
{
    struct thread *thread = process_thread(process, header->thread);
    if (arrlenu(thread->jit_jobs) && arrlast(thread->jit_jobs).function == id)
        (void)arrpop(thread->jit_jobs);
    arrput(thread->jit_jobs, ((struct jit_job){id, header->time}));
    start_awaiting(process->agent->runtime, header, id);
}

static void finish_job(struct process *process, const struct wire_header *header, uint64_t id)
{
    struct thread *thread = process_thread(process, header->thread);
    // A compilation that failed may have left its job behind.
    for (size_t i = arrlenu(thread->jit_jobs); i--;)
        if (thread->jit_jobs[i].function == id)
            arrsetlen(thread->jit_jobs, i);
    stop_awaiting(process->agent->runtime, header, id);
}

void handle_method(struct session *session, struct process *process, struct agent_record *record)
{
    if (record->header.type == RECORD_CODE) {
        handle_code(session, process, record);
        return;
    }
    struct wire_subject subject;
    cursor_copy(&record->body, sizeof subject, &subject);
    if (record->header.type == RECORD_SEARCH_STARTED)
        note_search(process->agent->runtime, subject.id);
    else if (record->header.type == RECORD_SEARCH_FINISHED)
        handle_precompiled(session, process, record, subject.id);
    else if (record->header.type == RECORD_JIT_STARTED)
        start_job(process, &record->header, subject.id);
    else if (record->header.type == RECORD_CODE_UNLOADED)
        forget_dynamic_code(process, subject.id);
    else
        finish_job(process, &record->header, subject.id);
}
