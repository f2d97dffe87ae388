// Starts a recording of a running process: attaches, and has the agent tell what came before.
#include "os/clock.h"
#include "os/process_threads.h"
#include "os/wait.h"
#include "recorder/attach.h"
#include "recorder/recorder_state.h"
#include "recorder/rundown.h"
#include "recorder/runtime_state.h"

#define PATIENCE (60 * SECOND)

enum {
    EXIT_PATIENCE_MS = 100
};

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
    const struct session *session = &recorder->session;
    bool has_asked = false;
    for (uint64_t deadline = clock_now() + PATIENCE;
         session->is_attaching && arrlenu(recorder->agents) && clock_now() < deadline;) {
        struct agent_link *agent = recorder->agents[0];
        if (!agent->runtime && *session->trouble.message)
            break;
        if (agent->runtime && !has_asked && !(has_asked = rundown_request(agent, target, error)))
            return false;
        if (agent->runtime && agent->runtime->awaits_code_list && !rundown_answer(agent, error))
            return false;
        recorder_work(recorder, OS_NO_FILE, deadline);
    }
    if (!session->is_attaching)
        return true;
    if (*session->trouble.message)
        return error_set(error, "%s", session->trouble.message);
    return error_set(error, "the agent did not answer in time; was either process stopped?");
}

static bool attach(struct recorder *recorder, const struct recorder_options *options,
                   const struct target *target, struct error *error)
{
    struct session *session = &recorder->session;
    if (!target_listener_init(target, &recorder->listener, error) ||
        !recorder_choose_source(recorder, options, target->pid, error))
        return false;
    if (recorder->perf.rings)
        meet_threads(session, target->pid);
    recorder_start_clock(session);
    AUTO_FREE char *settings = recorder_agent_settings(recorder, options);
    bool is_attached = attach_agent(target, settings, error);
    recorder_drain(recorder, false);
    channel_listener_deinit(&recorder->listener);
    if (!is_attached && *session->trouble.message)
        *error = session->trouble;
    return is_attached && catch_up(recorder, target, error);
}

// A process that is exiting fails an attach in many ways, each of which would mislead.
static bool is_ending(uint32_t pid)
{
    wait_for_any(&(struct wait_item){OS_NO_FILE}, 1, EXIT_PATIENCE_MS);
    struct target target CLEANUP(target_deinit);
    target_init(&target, pid);
    return target.state != TARGET_READY;
}

struct recorder *recorder_attach(const struct recorder_options *options, struct profile *profile,
                                 const struct target *target, struct error *error)
{
    struct recorder *recorder = recorder_blank(options, profile);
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
