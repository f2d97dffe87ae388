// Starts a recording of a running process: attaches, and has the agent tell what came before.
#include "os/clock.h"
#include "os/process_threads.h"
#include "os/stop_request.h"
#include "os/wait.h"
#include "recorder/attach.h"
#include "recorder/diagnostics_port.h"
#include "recorder/recorder_state.h"
#include "recorder/rundown.h"
#include "recorder/runtime_state.h"

#define FINALIZER_PATIENCE (250 * MILLISECOND)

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

// It may be in an unloading that began too early for the agent to hold it.
static void let_finalizer_rest(uint32_t pid)
{
    uint64_t deadline = clock_now() + FINALIZER_PATIENCE;
    AUTO_ARRAY uint32_t *threads = process_thread_ids(pid);
    array_each (tid, threads) {
        AUTO_FREE char *name = process_thread_name(pid, *tid);
        if (strcmp(name, ".NET Finalizer") != 0)
            continue;
        while (process_thread_is_busy(pid, *tid) && clock_now() < deadline)
            wait_for_any(&(struct wait_item){OS_NO_FILE}, 1, 1);
        return;
    }
}

static bool catch_up(struct recorder *recorder, const struct target *target, struct error *error)
{
    uint64_t deadline = recorder->session.start + WIRE_RUNDOWN_START_SECONDS * SECOND;
    while (recorder->session.is_attaching && arrlenu(recorder->agents)) {
        if (clock_now() > deadline)
            return error_set(error,
                             "the agent did not answer in time; was either process stopped?");
        struct runtime_state *runtime = recorder->agents[0]->runtime;
        if (!runtime && *recorder->session.trouble.message)
            return error_set(error, "%s", recorder->session.trouble.message);
        if (!runtime || !runtime->awaits_code_list) {
            recorder_work(recorder, OS_NO_FILE, deadline);
            continue;
        }
        runtime->awaits_code_list = false;
        let_finalizer_rest(target->pid);
        struct buffer trace AUTO_BUFFER = {0}, list AUTO_BUFFER = {0};
        if (!rundown_take(target, runtime->hello.major, &trace, error))
            return false;
        recorder_drain(recorder, false);
        struct process *process = processes_get(&recorder->session.processes, target->pid);
        if (!process->agent)
            break;
        if (!rundown_list_code(buffer_span(&trace), process, &list, error))
            return false;
        if (!agent_link_request_code(process->agent, buffer_span(&list)))
            return error_set(error, "cannot share memory with the agent; is file size limited?");
        deadline = clock_now() + PORT_PATIENCE_MS * MILLISECOND;
    }
    return !recorder->session.is_attaching || error_set(error, "it has ended");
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
    // Until we have read its rundown, the program can neither make an event source nor exit.
    suspend_request_defer(true);
    bool is_attached = attach(recorder, options, target, error);
    suspend_request_defer(false);
    if (is_attached)
        return recorder;
    if (is_ending(target->pid))
        error_format(error, "it has ended");
    error_format_prefix(error, "cannot attach to process %u", target->pid);
    recorder_free(recorder);
    return NULL;
}
