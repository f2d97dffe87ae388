// Accounts for each thread's time by the clock, from the agent's news of where it waits.
#include "formats/frame_layout.h"
#include "os/clock.h"
#include "recorder/code/sites.h"
#include "recorder/session.h"

// The agent dates a change halfway back to its last look, so the latest time is left open.
#define LEFT_OPEN (250 * MILLISECOND)
#define LONGEST_ROW (1 * SECOND)

enum {
    MOST_GUESSES = 32
};

static void add_wall_time(struct session *session, struct process *process, struct thread *thread,
                          uint64_t until, uint32_t stack)
{
    uint64_t since = max_u64(thread->wall_since, session->start);
    if (!thread->wall_since || until <= since)
        return;
    thread->wall_since = until;
    if (!stack)
        stack = profile_stack(session->profile, 0,
                              profile_label_frame(session->profile, CODE_LABEL, "[running]"));
    arrput(session->profile->samples,
           ((struct profile_sample){session_time(session, since), until - since,
                                    named_thread_row(session->profile, process, thread), stack, 1,
                                    EVENT_WALL}));
}

void settle_wall_time(struct session *session, struct process *process, struct thread *thread,
                      uint64_t until)
{
    add_wall_time(session, process, thread, until,
                  thread->waiting_stack ? thread->waiting_stack : thread->running_stack);
}

void note_running_stack(struct session *session, struct process *process, struct thread *thread,
                        uint64_t time, uint32_t stack)
{
    thread->running_stack = stack;
    if (!thread->waiting_stack && time > thread->wall_since + 5 * MILLISECOND)
        settle_wall_time(session, process, thread, time);
}

void settle_all_wall_time(struct session *session, struct process *process, uint64_t now,
                          bool is_last)
{
    for (size_t i = 0; i < hmlenu(process->threads); i++) {
        struct thread *thread = process->threads[i].value;
        if (is_last || now > thread->wall_since + LONGEST_ROW + LEFT_OPEN)
            settle_wall_time(session, process, thread, is_last ? now : now - LEFT_OPEN);
    }
}

// Follows the last unwinding to the first function that needed the frame pointer, and gives its
// stack pointer. NULL when a function before it had saved the frame pointer.
static const struct site *first_needing_frame_pointer(const struct unwinder *unwinder, uint64_t *sp)
{
    array_each (site, unwinder->sites) {
        if (!*site || (*site)->rule.base != UNWIND_FROM_SP)
            return *site;
        if ((*site)->rule.fp_slot)
            break;
        *sp += (uint64_t)(*site)->rule.frame_size;
    }
    return NULL;
}

static bool height_by_prolog(const struct site *site, uint32_t *height)
{
    const struct region *region = site->region;
    if (region->kind != REGION_NATIVE)
        return false;
    uint64_t start =
        native_image_function(region->binary->native, site->address - region->base).start;
    struct cursor code = cursor_at(region->code, region->base + start - region->start);
    return frame_pointer_height(cursor_rest(&code), height);
}

static bool looks_like_link(struct code_map *map, const struct raw_sample *sample, uint64_t address)
{
    struct cursor link = cursor_at(sample->stack, address - sample->registers.sp);
    cursor_u64(&link);
    const struct site *caller = site_at(map, cursor_u64(&link), false);
    return caller && caller->follows_call;
}

// Linux tells only the pc and stack pointer of a waiting thread. The frame pointer is mostly saved
// on the stack before it is needed; else its function's prolog tells it; else it is searched for.
static void unwind_waiting(struct unwinder *unwinder, struct code_map *map,
                           struct raw_sample *sample)
{
    unwind(unwinder, map, sample);
    uint64_t sp = sample->registers.sp, end = sp + sample->stack.size;
    const struct site *needy = first_needing_frame_pointer(unwinder, &sp);
    uint32_t height;
    if (sample->registers.fp || !needy)
        return;
    if (height_by_prolog(needy, &height)) {
        sample->registers.fp = sp + height;
        unwind(unwinder, map, sample);
        if (unwinder->rooted)
            return;
    }
    for (unsigned guesses = 0; sp < end && guesses < MOST_GUESSES; sp += sizeof(uint64_t)) {
        if (!looks_like_link(map, sample, sp))
            continue;
        guesses++;
        sample->registers.fp = sp;
        unwind(unwinder, map, sample);
        if (unwinder->rooted)
            return;
    }
    sample->registers.fp = 0;
    unwind(unwinder, map, sample);
}

void handle_wall_change(struct session *session, struct process *process,
                        struct agent_record *record)
{
    struct wire_wait wait;
    cursor_copy(&record->body, sizeof wait, &wait);
    struct thread *thread = process_thread(process, record->header.thread);
    if (record->header.type == RECORD_WALL_ENDED) {
        end_thread(session, process, thread->tid, wait.since);
        return;
    }
    uint32_t stack = 0;
    if (record->header.type == RECORD_WALL_WAITING) {
        unwind_waiting(&session->unwinder, process->map,
                       &(struct raw_sample){wait.registers, cursor_rest(&record->body)});
        array_clear(session->frames);
        add_user_frames(session, process, thread);
        stack = intern_stack(session, thread);
    }
    if (stack != thread->waiting_stack)
        settle_wall_time(session, process, thread, wait.since);
    if (!thread->wall_since) {
        thread->wall_since = wait.since;
        named_thread_row(session->profile, process, thread); // while it is there to be asked
    }
    thread->waiting_stack = stack;
}
