// A timer fires only when a tick of the kernel finds its thread running. On a busy machine threads
// get their turn at a tick, so short ones are over before the next, and those of native code may be
// gone before they have a timer. The process's own clock tells how much was missed.
#include "os/clock.h"
#include "recorder/session.h"

enum {
    NOTABLE_SHORTFALL = 5 // intervals between samples
};

void handle_ended_time(struct session *session, struct process *process, uint64_t time,
                       const struct wire_subject *ended)
{
    if (!process->has_counted_time) {
        process->has_counted_time = true;
        process->counted_time = ended->value; // those ended before the recording
        return;
    }
    uint64_t counted = process->counted_time, interval = max_u64(session->period, clock_tick());
    for (size_t i = 0; ended->id && i < hmlenu(process->threads); i++)
        counted += process->threads[i].value->counted_time;
    // If the news of a thread's end was dropped, its time would be counted twice.
    const struct ring_control *ring = process->agent->ring.control;
    if (ended->value < counted + NOTABLE_SHORTFALL * interval || !ring || ring->dropped_events)
        return;
    uint64_t missed = ended->value - counted;
    process->counted_time += missed;
    if (session->perf_stack_size)
        return; // until the handover is done, the kernel sees it
    struct thread *any = process_thread(process, 0);
    thread_rename(session->profile, any, "any thread");
    add_unsampled_time(session, thread_row(session->profile, process, any), time, missed,
                       CODE_LABEL, "[not sampled]");
}
