#include "recorder/recorder_state.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/wait.h"
#include "wire/roles.h"
#include <inttypes.h>

enum {
    NOTABLE_SHORTFALL = 50 // samples; every thread leaves part of one
};

bool recorder_choose_source(struct recorder *recorder, const struct recorder_options *options,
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
        recorder->earlier_children_time = ended_children_cpu_time();
    }
    if (opened || !insists)
        return true;
    struct error cause = *error;
    return error_set(error, "%s; use --clock timer, or see 'clrlens doctor'", cause.message);
}

char *recorder_agent_settings(const struct recorder *recorder,
                              const struct recorder_options *options)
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
    AUTO_FREE char *settings = recorder_agent_settings(recorder, options);
    if (!getenv("DOTNET_RichDebugInfo"))
        launch_set(launch, "DOTNET_RichDebugInfo", "1"); // has the JIT keep its inline trees
    if (options->native_images_off)
        launch_set(launch, "DOTNET_ReadyToRun", "0");
    return launch_add_observer(launch, SAMPLER_CLASS_ID, SAMPLER_VARIABLE, settings, error);
}

struct recorder *recorder_blank(const struct recorder_options *options, struct profile *profile)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->listener.handle = OS_NO_FILE;
    recorder->session =
        (struct session){profile, .period = options->period,
                         .native_images_off = options->native_images_off, .describer = {profile}};
    binaries_init(&recorder->session.binaries, profile);
    profile->info.source = profile_string(profile, "timer");
    profile->info.platform = profile_string(profile, platform_name());
    profile->info.period = options->period;
    profile->info.events = 1U << EVENT_CPU | options->events;
    return recorder;
}

void recorder_start_clock(struct session *session)
{
    session->start = clock_now();
    session->profile->info.start_unix_ns = clock_unix_time();
}

struct recorder *recorder_new(const struct recorder_options *options, struct profile *profile,
                              struct launch *launch, struct error *error)
{
    struct recorder *recorder = recorder_blank(options, profile);
    if (!channel_listener_init(&recorder->listener, error) ||
        !recorder_choose_source(recorder, options, 0, error) ||
        !prepare_launch(recorder, options, launch, error)) {
        recorder_free(recorder);
        return NULL;
    }
    recorder_start_clock(&recorder->session);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    channel_listener_deinit(&recorder->listener);
    while (arrlenu(recorder->agents))
        recorder_remove_agent(recorder, 0);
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

static void add_missed_time(struct recorder *recorder, uint64_t used, bool is_kernels)
{
    struct session *session = &recorder->session;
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

// The kernel counts time of which it takes no samples: its own without privilege, and that of any
// thread that ends within one period.
static void settle_with_kernel(struct recorder *recorder)
{
    uint64_t used = perf_events_cpu_time(&recorder->perf) - recorder->earlier_cpu_time;
    recorder_drain(recorder, false);
    add_missed_time(recorder, used, !recorder->perf.samples_kernel);
}

static void leave_perf_events(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    settle_with_kernel(recorder);
    recorder_drain(recorder, true);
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
    bool is_due =
        recorder_receive(recorder) || clock_now() >= until || recorder->session.is_attaching;
    for (size_t i = 0; i < first_agent; i++)
        is_due |= recorder->waits[i].ready;
    if (is_due)
        recorder_drain(recorder, false);
    if (handover_advance(&recorder->handover, &recorder->session, &recorder->perf,
                         recorder->agents))
        leave_perf_events(recorder);
    return recorder->waits[0].ready;
}

void recorder_settle(struct recorder *recorder, enum recorder_saving saving)
{
    struct session *session = &recorder->session;
    if (saving == SAVING_END)
        recorder_drain(recorder, true);
    if (recorder->perf.rings && !session->is_attaching)
        settle_with_kernel(recorder);
    // Timers do not see processes that are not .NET, which the user had reason to expect.
    if (saving == SAVING_END && recorder->handover.stage == HANDOVER_DONE)
        add_missed_time(recorder, ended_children_cpu_time() - recorder->earlier_children_time,
                        false);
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
