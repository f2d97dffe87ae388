#include "recorder/handover.h"

#include "os/clock.h"
#include "recorder/runtime_state.h"

#define LOOK_INTERVAL SECOND

enum {
    MANY_SWITCHES = 10000, // in a second of CPU time
    BUSY_LOOKS = 2
};

static bool keeps_switching(struct handover *handover, const struct session *session,
                            const struct perf_events *perf)
{
    struct activity last = handover->last;
    uint64_t now = clock_now();
    if (now < max_u64(last.time, session->start) + LOOK_INTERVAL)
        return false;
    handover->last = (struct activity){now, perf_events_switches(perf), session->sample_count,
                                       session->samples_without_agent};
    uint64_t samples = handover->last.samples - last.samples, cpu_time = samples * session->period;
    bool is_busy = cpu_time > LOOK_INTERVAL / 10 &&
                   handover->last.switches - last.switches > cpu_time / (SECOND / MANY_SWITCHES);
    // Timers would lose sight of a process that is not .NET.
    bool is_managed =
        handover->last.samples_without_agent - last.samples_without_agent <= samples / 100;
    handover->busy_looks = is_busy && is_managed ? handover->busy_looks + 1 : 0;
    return handover->busy_looks >= BUSY_LOOKS;
}

bool handover_advance(struct handover *handover, const struct session *session,
                      const struct perf_events *perf, struct agent_link **agents)
{
    if (handover->stage == HANDOVER_WATCHING && keeps_switching(handover, session, perf))
        handover->stage = HANDOVER_ASKED;
    if (handover->stage < HANDOVER_ASKED)
        return false;
    // A process that starts later has still been told that the kernel samples it.
    bool all_have_timers = arrlenu(agents) > 0;
    array_each (agent, agents) {
        const struct runtime_state *runtime = (*agent)->runtime;
        if (runtime && (runtime->hello.can_read_stacks || handover->stage == HANDOVER_DONE))
            agent_link_request_all_timers(*agent);
        all_have_timers &=
            runtime && (*agent)->ring.control && (*agent)->ring.control->has_all_timers;
    }
    if (handover->stage == HANDOVER_DONE || !all_have_timers)
        return false;
    handover->stage = HANDOVER_DONE;
    return true;
}
