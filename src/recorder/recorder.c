// Merges the records of the kernel and of every agent, in the order of time.
#include "recorder/recorder.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/process_threads.h"
#include "os/wait.h"
#include "recorder/attach.h"
#include "recorder/diagnostics_port.h"
#include "recorder/handover.h"
#include "recorder/rundown.h"
#include "wire/roles.h"
#include <inttypes.h>

// Each drain starts with cold caches, so few large ones cost less than many small ones. But a young
// process may be about to end, and a deep stack must be read while it is still there.
#define SHORTEST_INTERVAL (5 * MILLISECOND)
#define DEEP_STACK_INTERVAL (20 * MILLISECOND)
#define LONGEST_INTERVAL (100 * MILLISECOND)

enum {
    DRAINS_PER_AGE = 8,
    NOTABLE_SHORTFALL = 50 // samples; every thread leaves part of one
};

struct recorder {
    struct session session;
    struct perf_events perf;
    struct handover handover;
    struct channel_listener listener;
    struct agent_link **agents;
    struct wait_item *waits;
    uint64_t next_drain, next_recovery;
    uint64_t last_arrival;     // of an agent
    bool met_deep_stack;       // in this drain
    uint64_t earlier_cpu_time; // that the kernel counted while the agent caught up
};

// `pid` is 0 for a command that has yet to start.
static bool choose_source(struct recorder *recorder, const struct recorder_options *options,
                          uint32_t pid, struct error *error)
{
    if (options->clock == CLOCK_CHOICE_TIMER)
        return true;
    bool insists = options->clock == CLOCK_CHOICE_PERF;
    // A source that is blind to system calls would shrink the share of whatever makes them.
    bool opened = pid ? perf_events_attach(&recorder->perf, pid, options->period, !insists, error)
                      : perf_events_init(&recorder->perf, options->period, !insists, error);
    recorder->session.perf_stack_size = opened ? recorder->perf.stack_size : 0;
    recorder->session.profile->info.source =
        profile_string(recorder->session.profile, opened ? "perf" : "timer");
    // With nothing cached this takes long enough for the rings to overflow, so it is done now.
    if (opened && recorder->perf.samples_kernel)
        kernel_names_find(&recorder->session.kernel_names, 0);
    if (opened && !insists && !pid) {
        perf_events_count_switches(&recorder->perf);
        recorder->handover.stage = HANDOVER_WATCHING;
    }
    if (opened || !insists)
        return true;
    struct error cause = *error;
    return error_set(error, "%s; use --clock timer, or see 'clrlens doctor'", cause.message);
}

static char *agent_settings(const struct recorder *recorder, const struct recorder_options *options)
{
    static const unsigned by_event[EVENT_COUNT] = {[EVENT_WALL] = SAMPLER_WALL,
                                                   [EVENT_ALLOC] = SAMPLER_ALLOC,
                                                   [EVENT_LOCKS] = SAMPLER_LOCKS,
                                                   [EVENT_EXCEPTIONS] = SAMPLER_EXCEPTIONS};
    unsigned wanted = recorder->perf.rings ? 0 : SAMPLER_USE_TIMERS;
    for (size_t event = 0; event < EVENT_COUNT; event++)
        wanted |= options->events >> event & 1 ? by_event[event] : 0;
    return xasprintf("%" PRIu64 ",%u,%s", options->period, wanted, recorder->listener.address);
}

static bool prepare_launch(const struct recorder *recorder, const struct recorder_options *options,
                           struct launch *launch, struct error *error)
{
    AUTO_FREE char *settings = agent_settings(recorder, options);
    if (!getenv("DOTNET_RichDebugInfo"))
        launch_set(launch, "DOTNET_RichDebugInfo", "1"); // has the JIT keep its inline trees
    if (options->native_images_off)
        launch_set(launch, "DOTNET_ReadyToRun", "0");
    return launch_add_observer(launch, SAMPLER_CLASS_ID, SAMPLER_VARIABLE, settings, error);
}

static struct recorder *blank_recorder(const struct recorder_options *options,
                                       struct profile *profile)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->listener.handle = OS_NO_FILE;
    recorder->session = (struct session){profile, .period = options->period,
                                         .native_images_off = options->native_images_off,
                                         .processes = {profile}, .describer = {profile}};
    binaries_init(&recorder->session.binaries, profile);
    profile->info.source = profile_string(profile, "timer");
    profile->info.platform = profile_string(profile, platform_name());
    profile->info.period = options->period;
    profile->info.events = 1U << EVENT_CPU | options->events;
    return recorder;
}

static void start_clock(struct session *session)
{
    session->start = clock_now();
    session->profile->info.start_unix_ns = clock_unix_time();
}

struct recorder *recorder_new(const struct recorder_options *options, struct profile *profile,
                              struct launch *launch, struct error *error)
{
    struct recorder *recorder = blank_recorder(options, profile);
    if (!channel_listener_init(&recorder->listener, error) ||
        !choose_source(recorder, options, 0, error) ||
        !prepare_launch(recorder, options, launch, error)) {
        recorder_free(recorder);
        return NULL;
    }
    start_clock(&recorder->session);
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
        recorder->met_deep_stack |=
            kernel_record.type == PERF_SAMPLE && recorder->session.unwinder.outgrew_sample;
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

// Returns whether any agent should be attended to at once.
static bool receive(struct recorder *recorder)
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

static void drain(struct recorder *recorder, bool is_last)
{
    uint64_t now = clock_now(), limit = now;
    accept_agents(recorder, now);
    receive(recorder); // so that a new agent has its say in the limit
    // The limit is fixed first, so that the messages received next hold all that came before it.
    array_each (agent, recorder->agents)
        limit = is_last ? now : min_u64(limit, agent_link_complete_until(*agent, now));
    receive(recorder);
    bool was_attaching = recorder->session.is_attaching;
    recorder->met_deep_stack = false;
    while (handle_next(recorder, limit, is_last ? UINT64_MAX : now))
        continue;
    if (was_attaching && !recorder->session.is_attaching && recorder->perf.rings)
        recorder->earlier_cpu_time = perf_events_cpu_time(&recorder->perf);
    recorder->next_drain = now + drain_interval(recorder, now);
    recover_mappings(recorder, now);

    struct agent_record ignored;
    for (size_t i = arrlenu(recorder->agents); i--;) {
        struct agent_link *agent = recorder->agents[i];
        take_tallies(&recorder->session, agent, now);
        count_drops(&recorder->session.profile->info, agent);
        if (agent->closed && !agent_link_peek(agent, &ignored))
            remove_agent(recorder, i);
    }
}

// The kernel tells only of threads that are born from now on.
static void meet_threads(struct session *session, uint32_t pid)
{
    struct process *process = processes_get(&session->processes, pid);
    AUTO_ARRAY uint32_t *threads = process_thread_ids(pid);
    process->live_threads = arrlenu(threads);
    array_each (tid, threads) {
        AUTO_FREE char *name = process_thread_name(pid, *tid);
        thread_rename(session->profile, process_thread(process, *tid), name);
    }
}

static bool catch_up(struct recorder *recorder, const struct target *target, struct error *error)
{
    uint64_t deadline = clock_now() + PORT_PATIENCE_MS * MILLISECOND;
    while (recorder->session.is_attaching && arrlenu(recorder->agents)) {
        if (clock_now() > deadline)
            return error_set(error, "the agent did not answer; is the process stopped?");
        struct runtime_state *runtime = recorder->agents[0]->runtime;
        if (!runtime || !runtime->awaits_code_list) {
            recorder_work(recorder, OS_NO_FILE, deadline);
            continue;
        }
        runtime->awaits_code_list = false;
        struct buffer trace AUTO_BUFFER = {0}, list AUTO_BUFFER = {0};
        if (!rundown_take(target, runtime->hello.major, &trace, error))
            return false;
        drain(recorder, false);
        struct process *process = processes_get(&recorder->session.processes, target->pid);
        if (!process->agent)
            break;
        if (!rundown_list_code(buffer_span(&trace), process, &list, error))
            return false;
        if (!agent_link_request_code(process->agent, buffer_span(&list)))
            return error_set(error, "cannot share memory with the agent; see ulimit -f");
        deadline = clock_now() + PORT_PATIENCE_MS * MILLISECOND;
    }
    return !recorder->session.is_attaching || error_set(error, "it has ended");
}

static bool attach(struct recorder *recorder, const struct recorder_options *options,
                   const struct target *target, struct error *error)
{
    struct session *session = &recorder->session;
    if (!target_listener_init(target, &recorder->listener, error) ||
        !choose_source(recorder, options, target->pid, error))
        return false;
    if (recorder->perf.rings)
        meet_threads(session, target->pid);
    start_clock(session);
    AUTO_FREE char *settings = agent_settings(recorder, options);
    bool is_attached = attach_agent(target, settings, error);
    drain(recorder, false);
    channel_listener_deinit(&recorder->listener);
    if (!is_attached && *session->trouble.message)
        *error = session->trouble;
    return is_attached && catch_up(recorder, target, error);
}

// A process that is exiting fails an attach in many ways, each of which would mislead.
static bool is_ending(uint32_t pid)
{
    wait_for_any(&(struct wait_item){OS_NO_FILE}, 1, (int)(LONGEST_INTERVAL / MILLISECOND));
    struct target target CLEANUP(target_deinit);
    target_init(&target, pid);
    return target.state != TARGET_READY;
}

struct recorder *recorder_attach(const struct recorder_options *options, struct profile *profile,
                                 const struct target *target, struct error *error)
{
    struct recorder *recorder = blank_recorder(options, profile);
    recorder->session.is_attaching = true;
    recorder->session.first_pid = target->pid;
    if (attach(recorder, options, target, error))
        return recorder;
    if (is_ending(target->pid))
        error_format(error, "it has ended");
    error_format_prefix(error, "cannot attach to process %u", target->pid);
    recorder_free(recorder);
    return NULL;
}

// The kernel counts time of which it takes no samples: its own without privilege, and that of any
// thread that ends within one period.
static void add_missed_time(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    uint64_t used = perf_events_cpu_time(&recorder->perf) - recorder->earlier_cpu_time;
    drain(recorder, false);
    bool is_kernels = !recorder->perf.samples_kernel;
    if (used < session->sampled_time + session->period * (is_kernels ? 1 : NOTABLE_SHORTFALL))
        return;
    if (!session->kernel_time_thread) {
        struct process *process = processes_get(&session->processes, session->first_pid);
        session->kernel_time_thread = profile_add_thread(
            session->profile,
            &(struct profile_thread){process_row(session->profile, process), 0, "any thread"});
    }
    add_unsampled_time(session, session->kernel_time_thread, clock_now(),
                       (used - session->sampled_time) / session->period * session->period,
                       is_kernels ? CODE_KERNEL : CODE_LABEL,
                       is_kernels ? "[kernel]" : "[not sampled]");
}

static void leave_perf_events(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    add_missed_time(recorder);
    drain(recorder, true);
    perf_events_deinit(&recorder->perf);
    session->perf_stack_size = 0;
    session->profile->info.source = profile_string(session->profile, "timer");
}

bool recorder_work(struct recorder *recorder, os_file other, uint64_t deadline)
{
    array_clear(recorder->waits);
    arrput(recorder->waits, (struct wait_item){other});
    arrput(recorder->waits, (struct wait_item){recorder->listener.handle});
    array_each (ring, recorder->perf.rings)
        arrput(recorder->waits, (struct wait_item){ring->handle});
    size_t first_agent = arrlenu(recorder->waits);
    array_each (agent, recorder->agents)
        if (!(*agent)->closed)
            arrput(recorder->waits, (struct wait_item){(*agent)->channel.handle});
    uint64_t now = clock_now(), until = max_u64(now, min_u64(deadline, recorder->next_drain));
    wait_for_any(recorder->waits, arrlenu(recorder->waits),
                 (int)((until - now + MILLISECOND - 1) / MILLISECOND));
    // A module's file must be taken off the channel, but may then wait for the next drain.
    bool is_due = receive(recorder) || clock_now() >= until || recorder->session.is_attaching;
    for (size_t i = 0; i < first_agent; i++)
        is_due |= recorder->waits[i].ready;
    if (is_due)
        drain(recorder, false);
    if (handover_advance(&recorder->handover, &recorder->session, &recorder->perf,
                         recorder->agents))
        leave_perf_events(recorder);
    return recorder->waits[0].ready;
}

void recorder_settle(struct recorder *recorder, enum recorder_saving saving)
{
    struct session *session = &recorder->session;
    if (saving == SAVING_END)
        drain(recorder, true);
    if (recorder->perf.rings && !session->is_attaching)
        add_missed_time(recorder);
    struct profile_info *info = &session->profile->info;
    uint64_t now = clock_now();
    for (size_t i = 0; info->events >> EVENT_WALL & 1 && i < hmlenu(session->processes.by_id); i++)
        settle_all_wall_time(session, session->processes.by_id[i].value, now,
                             saving != SAVING_PART);
    info->duration = session_time(session, now);
    info->complete = saving != SAVING_PART;
}

void recorder_renew(struct recorder *recorder)
{
    session_renew(&recorder->session);
}

struct recorder_status recorder_status(const struct recorder *recorder)
{
    const struct session *session = &recorder->session;
    return (struct recorder_status){session->sample_count, session->runtimes_seen,
                                    session->trouble.message, arrlenu(recorder->agents),
                                    recorder->handover.stage == HANDOVER_DONE};
}
