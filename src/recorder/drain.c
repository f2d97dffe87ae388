// Merges the records of the kernel and of every agent, in the order of time.
#include "os/clock.h"
#include "os/wait.h"
#include "recorder/recorder_state.h"
#include "recorder/runtime_state.h"

// Each drain starts with cold caches, so few large ones cost less than many small ones. But a young
// process may be about to end, and a deep stack must be read while it is still there.
#define SHORTEST_INTERVAL (5 * MILLISECOND)
#define DEEP_STACK_INTERVAL (20 * MILLISECOND)
#define LONGEST_INTERVAL (100 * MILLISECOND)

// How long an agent gets to look at its libraries, before samples are named without that.
#define HURRIED_LOOK (5 * MILLISECOND)
#define LAST_LOOK (100 * MILLISECOND)

enum {
    DRAINS_PER_AGE = 8
};

void recorder_remove_agent(struct recorder *recorder, size_t index)
{
    handle_agent_departure(&recorder->session, recorder->agents[index]);
    agent_link_free(recorder->agents[index]);
    arrdelswap(recorder->agents, index);
}

// Handles the earliest record of all, if it is no later than `limit`.
static bool handle_next(struct recorder *recorder, uint64_t limit, uint64_t now)
{
    struct perf_ring *first_ring = NULL;
    struct agent_link *first_agent = NULL;
    struct agent_record first_record, record;
    uint64_t earliest = UINT64_MAX, time;
    array_each (agent, recorder->agents) {
        bool has_record = agent_link_peek(*agent, &record);
        limit = min_u64(limit, agent_link_stalled_at(*agent, now));
        if (has_record && record.header.time < earliest) {
            earliest = record.header.time;
            first_agent = *agent;
            first_record = record;
        }
    }
    array_each (ring, recorder->perf.rings) {
        if (perf_ring_peek(ring, &time) && time < earliest) {
            earliest = time;
            first_ring = ring;
        }
    }
    if (earliest > limit || (!first_ring && !first_agent))
        return false;
    if (first_ring) {
        struct perf_record kernel_record;
        perf_ring_read(&recorder->perf, first_ring, &kernel_record);
        handle_kernel_record(&recorder->session, earliest, &kernel_record);
        recorder->met_deep_stack |=
            kernel_record.type == PERF_SAMPLE && recorder->session.unwinder.outgrew_sample;
    } else {
        handle_agent_record(&recorder->session, first_agent, &first_record);
        agent_link_consume(first_agent);
    }
    return true;
}

static void update_info(struct profile_info *info, struct agent_link *agent)
{
    if (!agent->ring.control)
        return;
    uint64_t samples = agent->ring.control->dropped_samples;
    uint64_t events = agent->ring.control->dropped_events;
    info->dropped_samples += samples - agent->dropped_samples;
    info->dropped_events += events - agent->dropped_events;
    agent->dropped_samples = samples;
    agent->dropped_events = events;
    info->wall_interval = max_u64(info->wall_interval, agent->ring.control->wall_interval);
}

static void accept_agents(struct recorder *recorder, uint64_t now)
{
    // Asking is much cheaper than an attempt that fails.
    if (!wait_for_any(&(struct wait_item){recorder->listener.handle}, 1, 0))
        return;
    for (struct channel channel; channel_accept(&recorder->listener, &channel);) {
        arrput(recorder->agents, agent_link_new(&channel));
        recorder->last_arrival = now;
    }
}

bool recorder_receive(struct recorder *recorder)
{
    bool is_urgent = false;
    array_each (agent, recorder->agents)
        is_urgent |= !(*agent)->closed && agent_link_receive(*agent);
    return is_urgent;
}

static uint64_t drain_interval(const struct recorder *recorder, uint64_t now)
{
    // Such an agent has used up its call, or will soon.
    array_each (agent, recorder->agents)
        if ((*agent)->ring.control && ring_used(&(*agent)->ring) > RING_SHORT_LANE_SIZE / 4)
            return SHORTEST_INTERVAL;
    return min_u64(max_u64((now - recorder->last_arrival) / DRAINS_PER_AGE, SHORTEST_INTERVAL),
                   recorder->met_deep_stack ? DEEP_STACK_INTERVAL : LONGEST_INTERVAL);
}

// A library whose loading went unreported would have no names for the rest of the run.
static void recover_mappings(struct recorder *recorder, uint64_t now)
{
    if (!recorder->session.may_lack_mappings || now < recorder->next_recovery)
        return;
    array_each (agent, recorder->agents)
        agent_link_request_mappings(*agent);
    recorder->session.may_lack_mappings = false;
    recorder->next_recovery = now + SECOND;
}

static bool kernel_can_wait(const struct recorder *recorder)
{
    array_each (ring, recorder->perf.rings)
        if (perf_ring_is_filling(ring))
            return false;
    return true;
}

// Records usually wait for an agent's next look at its libraries, but the last ones and those of a
// filling ring cannot. Nor should the core library, whose indexing would hold up a short run's end.
static bool look_is_due(const struct agent_link *agent, bool is_last, uint64_t now)
{
    bool awaits_core_library = agent->runtime && !agent->runtime->module_count;
    return agent_link_is_behind(agent, now) &&
           (is_last || awaits_core_library || ring_is_filling(&agent->ring));
}

static void hasten_looks(struct recorder *recorder, bool is_last, uint64_t now)
{
    uint64_t deadline = now + (is_last ? LAST_LOOK : HURRIED_LOOK);
    array_each (agent, recorder->agents)
        if (look_is_due(*agent, is_last, now))
            agent_link_request_look(*agent);
    array_each (agent, recorder->agents) {
        while (look_is_due(*agent, is_last, now) && clock_now() < deadline) {
            wait_for_any(&(struct wait_item){(*agent)->channel.handle}, 1, 1);
            agent_link_receive(*agent);
        }
    }
}

static void handle_until(struct recorder *recorder, uint64_t limit, uint64_t now)
{
    while (handle_next(recorder, limit, now))
        continue;
}

void recorder_drain(struct recorder *recorder, bool is_last)
{
    uint64_t now = clock_now();
    accept_agents(recorder, now);
    recorder_receive(recorder); // so that a new agent has its say in the limit
    hasten_looks(recorder, is_last, now);
    // The limit is fixed first, so that the messages received next hold all that came before it.
    uint64_t limit = now, compiling_since = now;
    array_each (agent, recorder->agents) {
        limit = min_u64(limit, agent_link_complete_until(*agent, now));
        compiling_since = min_u64(compiling_since, agent_link_compiling_since(*agent, now));
    }
    recorder_receive(recorder);
    bool was_attaching = recorder->session.is_attaching;
    recorder->met_deep_stack = false;
    handle_until(recorder, min_u64(limit, compiling_since), now);
    if (is_last)
        handle_until(recorder, now, UINT64_MAX);
    else if (!kernel_can_wait(recorder))
        handle_until(recorder, limit, now);
    if (was_attaching && !recorder->session.is_attaching && recorder->perf.rings)
        recorder->earlier_cpu_time = perf_events_cpu_time(&recorder->perf);
    recorder->next_drain = now + drain_interval(recorder, now);
    recover_mappings(recorder, now);

    struct agent_record ignored;
    for (size_t i = arrlenu(recorder->agents); i--;) {
        struct agent_link *agent = recorder->agents[i];
        take_tallies(&recorder->session, agent, now);
        update_info(&recorder->session.profile->info, agent);
        if (agent->closed && !agent_link_peek(agent, &ignored))
            recorder_remove_agent(recorder, i);
    }
}
