// Follows how each method gets its code: from an image, or from the JIT.
#include "formats/machine.h"
#include "formats/readytorun.h"
#include "recorder/code/compiled_code.h"
#include "recorder/runtime_state.h"

struct function_history {
    uint64_t key;
    uint32_t function; // in the profile; another one here means that the ID was reused
    bool was_searched, has_code;
};

void forget_methods(struct runtime_state *runtime)
{
    hmfree(runtime->functions);
}

static struct function_history *history_of(struct runtime_state *runtime, uint64_t id)
{
    if (hmgeti(runtime->functions, id) < 0)
        hmputs(runtime->functions, (struct function_history){id});
    return hmgetp(runtime->functions, id);
}

static void add_method_load(struct session *session, struct process *process,
                            const struct wire_header *header, uint64_t start,
                            const struct described_method *method, enum method_outcome outcome)
{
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
    struct function_history *history = history_of(process->agent->runtime, id);
    if (history->has_code)
        return;
    struct described_method method =
        describe_method(&session->describer, process->map, cursor_rest(&record->body));
    *history = (struct function_history){id, method.function, true, true};
    add_method_load(session, process, &record->header, record->header.time, &method,
                    METHOD_PRECOMPILED);
}

// When the runtime has given up on a whole image, it does not even search it.
static bool image_has_code(const struct described_method *method)
{
    if (!method->row || !method->row->binary || method->row->reason != REASON_USED ||
        method->is_instantiation)
        return false;
    const struct r2r_image *image = managed_image_readytorun(method->row->binary->managed, NULL);
    return image && r2r_has_code(image, 0, method->token);
}

static enum code_kind kind_of(const struct compiled_code *code)
{
    struct code_piece body = {.instructions = code->parts[CODE_PART_INSTRUCTIONS]};
    if (code->method.is_dynamic)
        return CODE_DYNAMIC;
    if (code->header.has_patchpoints)
        return CODE_TIER0;
    compiled_code_piece(code, 0, &body);
    return code->parts[CODE_PART_INLINEES].size ||
                   machine_code_is_optimized(body.unwind_data, body.instructions)
               ? CODE_OPTIMIZED
               : CODE_TIER0;
}

static void count_compilation(struct session *session, struct process *process,
                              const struct wire_header *header, const struct compiled_code *code)
{
    const struct thread *thread = process_thread(process, header->thread);
    const struct jit_job *job = arrlenu(thread->jit_jobs) ? &arrlast(thread->jit_jobs) : NULL;
    uint64_t id = code->header.function;
    enum method_outcome outcome = METHOD_COMPILED;
    // A dynamic method is compiled once, and there may be no end of them.
    if (code->method.row) {
        struct function_history *history = history_of(process->agent->runtime, id);
        if (history->has_code && history->function == code->method.function)
            outcome = METHOD_RECOMPILED;
        else if ((history->was_searched && !history->has_code) || image_has_code(&code->method))
            outcome = METHOD_REJECTED;
        *history = (struct function_history){id, code->method.function, .has_code = true};
    }
    add_method_load(session, process, header,
                    job && job->function == id ? job->start : header->time, &code->method, outcome);
}

static void handle_code(struct session *session, struct process *process,
                        struct agent_record *record)
{
    struct compiled_code *code = compiled_code_new(&record->body);
    if (!code)
        return;
    code->method =
        describe_method(&session->describer, process->map, code->parts[CODE_PART_DESCRIPTION]);
    code->kind = kind_of(code);
    uint64_t start = code->header.start;
    const struct region *known = code_map_find(process->map, start);
    bool is_repeated = known && known->compiled && known->start == start &&
                       known->compiled->method.function == code->method.function &&
                       known->compiled->header.function == code->header.function &&
                       !code->method.is_dynamic;
    if (!is_repeated)
        count_compilation(session, process, &record->header, code);
    code_map_add(process->map, &(struct region){start, start + code->header.size, REGION_COMPILED,
                                                .compiled = code});
}

static void finish_job(struct thread *thread, uint64_t id)
{
    // A compilation that failed may have left its job behind.
    while (arrlenu(thread->jit_jobs))
        if (arrpop(thread->jit_jobs).function == id)
            return;
}

void handle_method(struct session *session, struct process *process, struct agent_record *record)
{
    if (record->header.type == RECORD_CODE) {
        handle_code(session, process, record);
        return;
    }
    struct wire_subject subject;
    cursor_copy(&record->body, sizeof subject, &subject);
    struct thread *thread = process_thread(process, record->header.thread);
    if (record->header.type == RECORD_SEARCH_STARTED)
        history_of(process->agent->runtime, subject.id)->was_searched = true;
    else if (record->header.type == RECORD_SEARCH_FINISHED)
        handle_precompiled(session, process, record, subject.id);
    else if (record->header.type == RECORD_JIT_STARTED)
        arrput(thread->jit_jobs, ((struct jit_job){subject.id, record->header.time}));
    else
        finish_job(thread, subject.id);
}
