// The runtime lets other threads into a method before it tells the agent of its code.
// So before a sample is unwound, the code of compilations under way is sought among later records.
#include "recorder/runtime_state.h"

// A compilation whose code is not in the map yet.
struct awaited_code {
    uint64_t function, since;
    uint64_t sought_until; // the ring did not have it at this time
    uint32_t thread;
};

// Returns whether it is in the map now.
static bool place_awaited_code(struct session *session, struct process *process,
                               struct awaited_code *awaited)
{
    uint64_t now = clock_now();
    struct ring_look look = {0};
    bool is_any_code_freed = false;
    for (struct agent_record record; agent_link_look_ahead(process->agent, &look, &record);) {
        uint32_t type = record.header.type;
        is_any_code_freed |= type == RECORD_CODE_UNLOADED || type == RECORD_MODULE_UNLOADED;
        if (type != RECORD_CODE)
            continue;
        struct wire_code code;
        struct cursor body = record.body;
        cursor_copy(&body, sizeof code, &code);
        record.header.thread = thread_ids_outer(&process->agent->thread_ids, record.header.thread);
        if (code.function != awaited->function || record.header.thread != awaited->thread)
            continue;
        // What is in its place may run yet, before it is freed.
        if (is_any_code_freed &&
            code_map_overlaps(process->map, code.start, code.start + code.size))
            return false;
        handle_code(session, process, &record);
        return true;
    }
    awaited->sought_until = now;
    return false;
}

void place_unreported_code(struct session *session, struct process *process,
                           uint32_t sampled_thread, uint64_t time)
{
    struct runtime_state *runtime = process->agent->runtime;
    for (size_t i = arrlenu(runtime->awaited_code); i--;) {
        struct awaited_code *awaited = &runtime->awaited_code[i];
        if (awaited->thread == sampled_thread || time < awaited->sought_until)
            continue;
        if (time > awaited->since + LONGEST_COMPILATION ||
            place_awaited_code(session, process, awaited))
            arrdelswap(runtime->awaited_code, i);
    }
}

void stop_awaiting(struct runtime_state *runtime, const struct wire_header *header, uint64_t id)
{
    for (size_t i = arrlenu(runtime->awaited_code); i--;) {
        const struct awaited_code *awaited = &runtime->awaited_code[i];
        if ((awaited->function == id && awaited->thread == header->thread) ||
            header->time > awaited->since + LONGEST_COMPILATION)
            arrdelswap(runtime->awaited_code, i);
    }
}

void start_awaiting(struct runtime_state *runtime, const struct wire_header *header, uint64_t id)
{
    stop_awaiting(runtime, header, id);
    arrput(runtime->awaited_code,
           ((struct awaited_code){id, header->time, .thread = header->thread}));
}
