// CPU time that timers took no sample of. It must be neither lost nor given to a later sample.
#include "os/clock.h"
#include "recorder/session.h"

#define NOT_SAMPLED "[not sampled]"
// Longer than nearly all system calls, whose time goes to the sample that follows them.
#define LONGEST_SILENCE (250 * MILLISECOND)

enum {
    NOTABLE_SHORTFALL = 5 // intervals between samples
};

static uint64_t interval_of(const struct session *session)
{
    return max_u64(session->period, clock_tick());
}

static void give_up_until(struct session *session, struct process *process, struct thread *thread,
                          uint64_t time, uint64_t cpu_time)
{
    uint64_t missed = cpu_time - thread->cpu_time;
    thread->cpu_time = cpu_time;
    thread->counted_time += missed;
    // With perf events the kernel's own count makes up for it.
    if (!session->is_attaching && !session->perf_stack_size)
        add_unsampled_time(session, named_thread_row(session->profile, process, thread), time,
                           missed, CODE_LABEL, NOT_SAMPLED);
}

void skip_dropped_time(struct session *session, struct process *process, struct thread *thread,
                       uint64_t time, uint64_t cpu_time)
{
    uint64_t interval = interval_of(session);
    if (thread->has_timer && cpu_time > thread->cpu_time + interval + interval / 2)
        give_up_until(session, process, thread, time, cpu_time - interval);
}

// Native libraries often block all signals in their own threads.
void handle_thread_time(struct session *session, struct process *process, uint64_t time,
                        const struct wire_subject *clock)
{
    struct thread *thread = process_thread(process, (uint32_t)clock->id);
    if (thread->has_timer &&
        clock->value > thread->cpu_time + interval_of(session) + LONGEST_SILENCE)
        give_up_until(session, process, thread, time, clock->value);
}

// A timer fires only when a tick of the kernel finds its thread running. On a busy machine threads
// get their turn at a tick, so short ones are over before the next, and those of native code may be
// gone before they have a timer. The process's own clock tells how much was missed.
void handle_ended_time(struct session *session, struct process *process, uint64_t time,
                       const struct wire_subject *ended)
{
    if (!process->has_counted_time) {
        process->has_counted_time = true;
        process->counted_time = ended->value; // those ended before the recording
        return;
    }
    uint64_t counted = process->counted_time;
    for (size_t i = 0; ended->id && i < hmlenu(process->threads); i++)
        counted += process->threads[i].value->counted_time;
    // If the news of a thread's end was dropped, its time would be counted twice.
    const struct ring_control *ring = process->agent->ring.control;
    if (ended->value < counted + NOTABLE_SHORTFALL * interval_of(session) || !ring ||
        ring->dropped_events)
        return;
    uint64_t missed = ended->value - counted;
    process->counted_time += missed;
    if (session->perf_stack_size)
        return; // until the handover is done, the kernel sees it
    struct thread *any = process_thread(process, 0);
    thread_rename(session->profile, any, "any thread");
    add_unsampled_time(session, thread_row(session->profile, process, any), time, missed,
                       CODE_LABEL, NOT_SAMPLED);
}
