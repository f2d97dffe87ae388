// Merges the records of the kernel and of every agent, in the order of time.
#include "recorder/recorder.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/wait.h"
#include "recorder/session.h"
#include "wire/roles.h"
#include <inttypes.h>

// Soon enough that a deep stack is still there to be read; seldom enough to cost next to nothing.
#define BUSY_INTERVAL (20 * MILLISECOND)
#define IDLE_INTERVAL (100 * MILLISECOND)

struct recorder {
    struct session session;
    struct perf_events perf;
    struct channel_listener listener;
    struct agent_link **agents;
    struct wait_item *waits;
    uint64_t next_drain;
    uint32_t kernel_time_thread;
};

static bool choose_source(struct recorder *recorder, const struct recorder_options *options,
                          struct error *error)
{
    if (options->clock == CLOCK_CHOICE_TIMER)
        return true;
    bool insists = options->clock == CLOCK_CHOICE_PERF;
    // A source that is blind to system calls would shrink the share of whatever makes them.
    if (perf_events_init(&recorder->perf, options->period, !insists, error) || !insists)
        return true;
    struct error cause = *error;
    return error_set(error, "%s; use --clock timer, or see 'clrlens doctor'", cause.message);
}

static bool prepare_launch(const struct recorder *recorder, const struct recorder_options *options,
                           struct launch *launch, struct error *error)
{
    AUTO_FREE char *settings =
        xasprintf("%" PRIu64 ",%d,%s", options->period,
                  recorder->perf.rings ? 0 : SAMPLER_USE_TIMERS, recorder->listener.address);
    launch_set(launch, SAMPLER_VARIABLE, settings);
    if (!getenv("DOTNET_RichDebugInfo"))
        launch_set(launch, "DOTNET_RichDebugInfo", "1"); // has the JIT keep its inline trees
    if (options->native_images_off)
        launch_set(launch, "DOTNET_ReadyToRun", "0");
    return launch_add_observer(launch, SAMPLER_CLASS_ID, error);
}

struct recorder *recorder_new(const struct recorder_options *options, struct profile *profile,
                              struct launch *launch, struct error *error)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    struct session *session = &recorder->session;
    *session = (struct session){profile, .period = options->period,
                                .native_images_off = options->native_images_off,
                                .processes = {profile}, .describer = {profile}};
    binaries_init(&session->binaries, profile);
    if (!channel_listener_init(&recorder->listener, error) ||
        !choose_source(recorder, options, error) ||
        !prepare_launch(recorder, options, launch, error)) {
        recorder_free(recorder);
        return NULL;
    }
    session->perf_stack_size = recorder->perf.rings ? recorder->perf.stack_size : 0;
    session->start = clock_now();
    profile->info.source = profile_string(profile, recorder->perf.rings ? "perf" : "timer");
    profile->info.platform = profile_string(profile, platform_name());
    profile->info.start_unix_ns = clock_unix_time();
    profile->info.period = options->period;
    profile->info.events = 1U << EVENT_CPU;
    return recorder;
}

static void remove_agent(struct recorder *recorder, size_t index)
{
    handle_agent_departure(&recorder->session, recorder->agents[index]);
    agent_link_free(recorder->agents[index]);
    arrdelswap(recorder->agents, index);
}

void recorder_free(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    channel_listener_deinit(&recorder->listener);
    while (arrlenu(recorder->agents))
        remove_agent(recorder, 0);
    perf_events_deinit(&recorder->perf);
    processes_deinit(&session->processes);
    binaries_deinit(&session->binaries);
    describer_deinit(&session->describer);
    unwinder_deinit(&session->unwinder);
    kernel_names_deinit(&session->kernel_names);
    hmfree(session->kernel_frames);
    arrfree(session->frames);
    arrfree(recorder->agents);
    arrfree(recorder->waits);
    free(recorder);
}

void recorder_begin(struct recorder *recorder, uint32_t pid, const char *program)
{
    struct profile *profile = recorder->session.profile;
    recorder->session.first_pid = pid;
    profile->info.program = profile_string(profile, path_file_name(program));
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
    } else {
        handle_agent_record(&recorder->session, first_agent, &first_record);
        agent_link_consume(first_agent);
    }
    return true;
}

static void count_drops(struct profile_info *info, struct agent_link *agent)
{
    if (!agent->ring.control)
        return;
    uint64_t samples = agent->ring.control->dropped_samples;
    uint64_t events = agent->ring.control->dropped_events;
    info->dropped_samples += samples - agent->dropped_samples;
    info->dropped_events += events - agent->dropped_events;
    agent->dropped_samples = samples;
    agent->dropped_events = events;
}

static void receive(struct recorder *recorder)
{
    for (struct channel channel; channel_accept(&recorder->listener, &channel);)
        arrput(recorder->agents, agent_link_new(&channel));
    array_each (agent, recorder->agents)
        if (!(*agent)->closed)
            agent_link_receive(*agent);
}

static void drain(struct recorder *recorder, bool is_last)
{
    // The limit is fixed first, so that the messages received next hold all that came before it.
    uint64_t now = clock_now(), limit = now;
    array_each (agent, recorder->agents)
        limit = is_last ? now : min_u64(limit, agent_link_complete_until(*agent, now));
    receive(recorder);
    bool was_busy = false;
    while (handle_next(recorder, limit, is_last ? UINT64_MAX : now))
        was_busy = true;
    recorder->next_drain = now + (was_busy ? BUSY_INTERVAL : IDLE_INTERVAL);

    struct agent_record ignored;
    for (size_t i = arrlenu(recorder->agents); i--;) {
        struct agent_link *agent = recorder->agents[i];
        count_drops(&recorder->session.profile->info, agent);
        if (agent->closed && !agent_link_peek(agent, &ignored))
            remove_agent(recorder, i);
    }
}

bool recorder_work(struct recorder *recorder, os_file other, uint64_t deadline)
{
    array_clear(recorder->waits);
    arrput(recorder->waits, (struct wait_item){other});
    arrput(recorder->waits, (struct wait_item){recorder->listener.handle});
    array_each (ring, recorder->perf.rings)
        arrput(recorder->waits, (struct wait_item){ring->handle});
    array_each (agent, recorder->agents)
        if (!(*agent)->closed)
            arrput(recorder->waits, (struct wait_item){(*agent)->channel.handle});
    uint64_t now = clock_now(), until = max_u64(now, min_u64(deadline, recorder->next_drain));
    wait_for_any(recorder->waits, arrlenu(recorder->waits),
                 (int)((until - now + MILLISECOND - 1) / MILLISECOND));
    drain(recorder, false);
    return recorder->waits[0].ready;
}

// Without privilege the kernel takes no samples of itself, but still counts the time.
static void add_kernel_time(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    uint64_t used = perf_events_cpu_time(&recorder->perf);
    drain(recorder, false);
    if (used < session->sampled_time + session->period)
        return;
    if (!recorder->kernel_time_thread) {
        struct process *process = processes_get(&session->processes, session->first_pid);
        recorder->kernel_time_thread = profile_add_thread(
            session->profile,
            &(struct profile_thread){process_row(session->profile, process), 0, "any thread"});
    }
    add_unsampled_time(session, recorder->kernel_time_thread, clock_now(),
                       (used - session->sampled_time) / session->period * session->period,
                       CODE_KERNEL, "[kernel]");
}

void recorder_settle(struct recorder *recorder, bool is_last)
{
    if (is_last)
        drain(recorder, true);
    if (recorder->perf.rings && !recorder->perf.samples_kernel)
        add_kernel_time(recorder);
    struct profile_info *info = &recorder->session.profile->info;
    info->duration = session_time(&recorder->session, clock_now());
    info->complete = is_last;
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
    const struct session *session = &recorder->session;
    return (struct recorder_status){session->sample_count, session->runtimes_seen,
                                    session->trouble.message};
}
