// Turns allocations, waits for locks and exceptions into samples of the profile.
#include "profile/nettrace/event_types.h"
#include "recorder/runtime_state.h"
#include "wire/parts.h"

struct type_frame {
    uint64_t key; // a hash of its description
    uint32_t value;
};

void forget_types(struct runtime_state *runtime)
{
    hmfree(runtime->type_frames);
}

static uint32_t exception_frame(struct profile *profile, const struct code_map *map,
                                struct span type, uint32_t leaf, bool is_whole_stack)
{
    struct thrown_search search CLEANUP(thrown_search_deinit);
    thrown_search_init(&search, profile, type, leaf, is_whole_stack);
    word_table_each (entry, &map->modules) {
        const struct module_row *row = (const struct module_row *)entry->value;
        thrown_search_add(&search, row->module, row->binary ? row->binary->managed : NULL,
                          row->reason == REASON_EMITTED);
    }
    return thrown_search_frame(&search);
}

static uint32_t allocation_frame(struct profile *profile, struct code_map *map, struct span type)
{
    struct buffer name AUTO_BUFFER = {0}, qualified AUTO_BUFFER = {0};
    describe_type_name(profile, map, type, NAME_SHORT, &name);
    describe_type_name(profile, map, type, NAME_FULL, &qualified);
    return profile_type_frame(profile, buffer_text(&name), qualified.data);
}

static uint32_t type_frame(struct session *session, struct process *process, enum stack_event kind,
                           struct span description, bool is_whole_stack)
{
    struct runtime_state *runtime = process->agent->runtime;
    uint64_t key = stbds_hash_bytes((void *)description.data, description.size, 0);
    uint32_t leaf = arrlenu(session->frames) ? arrlast(session->frames) : 0;
    // An exception has only a name, whose meaning depends on the place and on what is loaded.
    if (kind == STACK_EVENT_EXCEPTION)
        key = word_mix(word_mix(key, runtime->module_count), (uint64_t)leaf << 1 | is_whole_stack);
    uint32_t frame = hmget(runtime->type_frames, key);
    if (frame)
        return frame;
    frame = kind == STACK_EVENT_EXCEPTION
                ? exception_frame(session->profile, process->map, description, leaf, is_whole_stack)
                : allocation_frame(session->profile, process->map, description);
    hmput(runtime->type_frames, key, frame);
    return frame;
}

// What was inlined counts as the method that holds it.
static bool is_messenger(const struct profile *profile, const uint32_t *frames, size_t place)
{
    while (place && profile->frames[frames[place]].kind == CODE_INLINED)
        place--;
    return frame_is_messenger(profile, frames[place]);
}

static void add_program_frames(struct session *session, struct process *process,
                               const struct thread *thread, bool may_hide_caller)
{
    array_clear(session->frames);
    add_user_frames(session, process, thread);
    size_t count = arrlenu(session->frames);
    while (count && is_messenger(session->profile, session->frames, count - 1))
        count--;
    // A chain of frame pointers passes over the method that called an allocation helper. Its mark
    // stays, or the caller of that method would be blamed.
    if (count && may_hide_caller && count < arrlenu(session->frames))
        count += session->profile->frames[session->frames[count]].kind == CODE_UNKNOWN;
    if (count)
        arrsetlen(session->frames, count);
}

// The stack is in `session->frames`.
static void add_event(struct session *session, struct process *process, struct thread *thread,
                      uint64_t time, const struct wire_event *event, struct span type,
                      bool is_whole_stack)
{
    static const enum profile_event events[STACK_EVENT_COUNT] = {EVENT_ALLOC, EVENT_LOCKS,
                                                                 EVENT_EXCEPTIONS};
    if (event->kind >= STACK_EVENT_COUNT ||
        !(session->profile->info.events >> events[event->kind] & 1))
        return;
    if (type.size) {
        uint32_t frame = type_frame(session, process, event->kind, type, is_whole_stack);
        arrput(session->frames, frame);
    }
    uint64_t count = event->kind == STACK_EVENT_EXCEPTION ? event->weight : 1;
    arrput(session->profile->samples,
           ((struct profile_sample){session_time(session, time), event->weight,
                                    named_thread_row(session->profile, process, thread),
                                    intern_stack(session, thread), (uint32_t)count,
                                    events[event->kind]}));
}

void handle_event(struct session *session, struct process *process, struct agent_record *record)
{
    struct wire_event event;
    cursor_copy(&record->body, sizeof event, &event);
    struct span type = wire_part(&record->body), chain = wire_part(&record->body);
    struct thread *thread = process_thread(process, record->header.thread);
    unwind(&session->unwinder, process->map,
           &(struct raw_sample){event.registers, cursor_rest(&record->body), chain});
    add_program_frames(session, process, thread, chain.size && event.kind == STACK_EVENT_ALLOC);
    add_event(session, process, thread, record->header.time, &event, type, !chain.size);
}

void take_tallies(struct session *session, struct agent_link *link, uint64_t time)
{
    struct process *process = processes_get(&session->processes, link->channel.peer_pid);
    struct ring_control *control = link->ring.control;
    if (process->agent != link || !atomic_exchange(&control->has_tallies, false))
        return;
    for (struct ring_tally *tally = control->tallies; tally < control->tallies + RING_TALLIES;
         tally++) {
        if (!tally->is_described || !tally->weight)
            continue;
        struct wire_event event = {.weight = atomic_exchange(&tally->weight, 0),
                                   .kind = tally->kind};
        array_clear(session->frames);
        arrput(session->frames, profile_label_frame(session->profile, CODE_LABEL, FRAME_TRUNCATED));
        struct thread *anyone = process_thread(process, 0);
        thread_rename(session->profile, anyone, "any thread");
        add_event(session, process, anyone, time, &event,
                  span_of(tally->description,
                          min_u64(tally->description_size, sizeof tally->description)),
                  false);
    }
}
