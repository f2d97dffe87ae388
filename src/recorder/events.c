// Turns allocations, waits for locks and exceptions into samples of the profile.
#include "base/text.h"
#include "profile/nettrace/event_names.h"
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

static uint32_t type_frame(struct session *session, struct process *process, enum stack_event kind,
                           struct span description)
{
    struct runtime_state *runtime = process->agent->runtime;
    uint64_t key = stbds_hash_bytes((void *)description.data, description.size, 0);
    uint32_t frame = hmget(runtime->type_frames, key);
    if (frame)
        return frame;
    struct buffer name AUTO_BUFFER = {0}, qualified AUTO_BUFFER = {0};
    if (kind == STACK_EVENT_EXCEPTION) {
        struct buffer text AUTO_BUFFER = {0};
        text_append_utf16(&text, description);
        event_exception_name(buffer_text(&text), NAME_SHORT, &name);
        event_type_name(buffer_text(&text), NAME_QUALIFIED, &qualified);
    } else {
        describe_type_name(process->map, description, NAME_SHORT, &name);
        describe_type_name(process->map, description, NAME_QUALIFIED, &qualified);
    }
    frame = profile_type_frame(session->profile, buffer_text(&name), qualified.data);
    hmput(runtime->type_frames, key, frame);
    return frame;
}

// Whether a frame is part of how the runtime tells of an event, and not of the program.
static bool is_messenger(const struct profile *profile, const uint32_t *frames, size_t place)
{
    while (place && profile->frames[frames[place]].kind == CODE_INLINED)
        place--;
    const struct profile_frame *frame = &profile->frames[frames[place]];
    const char *name = profile->functions[frame->function].name;
    return frame->kind >= CODE_GC || frame->kind == CODE_UNKNOWN ||
           text_starts_with(name, "IL_STUB") || text_starts_with(name, "System.Runtime.EH.") ||
           text_starts_with(name, "System.Runtime.StackFrameIterator.") ||
           text_starts_with(name, "System.Runtime.ExceptionServices.InternalCalls.") ||
           text_starts_with(name, "System.Diagnostics.Tracing.NativeRuntimeEventSource.");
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
                      uint64_t time, const struct wire_event *event, struct span type)
{
    static const enum profile_event events[STACK_EVENT_COUNT] = {EVENT_ALLOC, EVENT_LOCKS,
                                                                 EVENT_EXCEPTIONS};
    if (event->kind >= STACK_EVENT_COUNT ||
        !(session->profile->info.events >> events[event->kind] & 1))
        return;
    if (type.size)
        arrput(session->frames, type_frame(session, process, event->kind, type));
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
    add_event(session, process, thread, record->header.time, &event, type);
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
                          min_u64(tally->description_size, sizeof tally->description)));
    }
}
