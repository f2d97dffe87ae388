// Follows a runtime's life, threads and pauses, and hands its other records on.
#include "base/text.h"
#include "os/clock.h"
#include "profile/runtime_reasons.h"
#include "recorder/attach.h"
#include "recorder/runtime_state.h"
#include "wire/parts.h"

enum {
    SUSPEND_FOR_GC = 1,
    SUSPEND_FOR_GC_PREPARATION = 7 // the last pause of a background collection
};

static void note_trouble(struct session *session, const struct wire_hello *hello, uint32_t pid)
{
    static const char *const causes[] = {
        [TROUBLE_NO_MEMORY] =
            "it could not share memory with clrlens (on Linux, see ulimit -f, -n and -v)",
        [TROUBLE_NO_EVENTS] = "its runtime refused the profiler's requests",
        [TROUBLE_NO_TIMERS] = "it has no signal to spare for CPU timers",
        [TROUBLE_NO_EVENT_PIPE] =
            "its runtime refused an event session, which --alloc, --locks and --exceptions need",
        [TROUBLE_NO_FILES] = "it has too few file descriptors to spare (see ulimit -n)",
        [TROUBLE_NO_THREADS] = NO_THREADS_MESSAGE,
        [TROUBLE_STUCK_FINALIZER] =
            "its finalizer thread is stuck, perhaps in an unloading, so an attach could crash it",
        [TROUBLE_NO_RUNDOWN] = "its runtime refused an event session, which lists its code",
        [TROUBLE_LONG_RUNDOWN] = "the list of its code is over its memory, or the limit of 1 GiB",
        [TROUBLE_INTERRUPTED] =
            "the listing of its code was held up; was clrlens stopped? Try again"};
    const char *cause = hello->trouble < COUNT_OF(causes) ? causes[hello->trouble] : NULL;
    struct error *trouble = *session->trouble.message ? NULL : &session->trouble;
    if (hello->version != WIRE_VERSION)
        error_format(trouble, "the agent library comes from another version of clrlens; a process "
                              "keeps the one that it first loaded until it is restarted");
    else if (hello->trouble == TROUBLE_OLD_RUNTIME)
        error_format(trouble,
                     "process %u runs on .NET %u.%u, so its code has no names; clrlens needs "
                     ".NET 8 or later",
                     pid, hello->major, hello->minor);
    else if (cause && session->is_attaching)
        error_format(trouble, "%s", cause);
    else if (cause)
        error_format(trouble, "process %u was not profiled: %s", pid, cause);
    else if (hello->major > NEWEST_RUNTIME)
        error_format(trouble,
                     "process %u runs on .NET %u, which is newer than this clrlens, so its "
                     "precompiled code has no names and some callers are missing; update clrlens",
                     pid, hello->major);
    else if (!hello->can_read_stacks && !session->perf_stack_size)
        error_format(trouble,
                     "the stacks of process %u are cut short: a seccomp filter denies it "
                     "process_vm_readv",
                     pid);
}

static void handle_hello(struct session *session, struct agent_link *link, struct process *process,
                         struct cursor *body)
{
    struct wire_hello hello;
    cursor_copy(body, sizeof hello, &hello);
    if (!hello.trouble && !link->ring.control)
        hello.trouble = TROUBLE_NO_MEMORY; // on this side
    session->runtimes_seen++;
    note_trouble(session, &hello, process->pid);
    if (link->runtime || hello.version != WIRE_VERSION || hello.trouble)
        return;
    // Without the kernel's news, this is how we learn that the process has run another program.
    if (!session->perf_stack_size)
        process_reset(process);
    link->runtime = xcalloc(1, sizeof *link->runtime);
    link->runtime->hello = hello;
    process->agent = link;
    code_map_set_runtime(process_own_map(process), hello.runtime_address, hello.major);
    AUTO_FREE char *version = xasprintf("%u.%u.%u", hello.major, hello.minor, hello.build);
    uint32_t row = process_row(session->profile, process);
    session->profile->processes[row].runtime = profile_string(session->profile, version);
}

void handle_agent_departure(struct session *session, struct agent_link *link)
{
    struct process *process = processes_get(&session->processes, link->channel.peer_pid);
    if (process->agent == link) {
        settle_all_wall_time(session, process, clock_now(), true);
        for (size_t i = 0; i < hmlenu(process->threads); i++)
            process->threads[i].value->wall_since = 0;
        process->agent = NULL;
    }
    if (!process->agent && (!process->live_threads || !session->perf_stack_size))
        processes_remove(&session->processes, process);
    if (!link->runtime)
        return;
    forget_modules(link->runtime);
    forget_methods(link->runtime);
    forget_types(link->runtime);
    arrfree(link->runtime->lasting_libraries);
    hmfree(link->runtime->threads);
    buffer_deinit(&link->runtime->rundown);
    free(link->runtime);
}

void end_thread(struct session *session, struct process *process, uint32_t tid, uint64_t time)
{
    settle_wall_time(session, process, process_thread(process, tid), time);
    process_remove_thread(process, tid);
}

static void handle_trouble(struct session *session, const struct process *process, uint32_t trouble)
{
    struct wire_hello hello = process->agent->runtime->hello;
    hello.trouble = trouble;
    note_trouble(session, &hello, process->pid);
}

static void add_rundown_part(struct runtime_state *runtime, struct cursor *body)
{
    struct span bytes = wire_part(body);
    buffer_append(&runtime->rundown, bytes.data, bytes.size);
}

static void handle_ready(struct session *session, uint64_t time)
{
    if (!session->is_attaching)
        return;
    session->is_attaching = false;
    session->profile->info.start_unix_ns += session_time(session, time);
    session->start = time;
    array_clear(session->profile->method_loads);
    array_clear(session->profile->markers);
}

static void handle_managed_thread(struct session *session, struct process *process,
                                  struct agent_record *record, const struct wire_subject *subject)
{
    struct runtime_state *runtime = process->agent->runtime;
    struct managed_thread managed = hmgets(runtime->threads, subject->id);
    managed.key = subject->id;
    if (record->header.type == RECORD_THREAD_ASSIGNED)
        managed.tid = thread_ids_outer(&process->agent->thread_ids, (uint32_t)subject->value);
    if (record->header.type == RECORD_THREAD_NAMED) {
        struct buffer name AUTO_BUFFER = {0};
        text_append_utf16(&name, wire_part(&record->body));
        managed.name = profile_string(session->profile, buffer_text(&name));
    }
    hmputs(runtime->threads, managed);
    if (managed.tid && managed.name && *managed.name) {
        struct thread *thread = process_thread(process, managed.tid);
        thread_rename(session->profile, thread, managed.name);
        thread->has_managed_name = true;
    }
}

static void handle_pause(struct session *session, struct process *process,
                         const struct wire_header *header, const struct wire_subject *subject)
{
    struct runtime_state *runtime = process->agent->runtime;
    struct profile_marker *pause = &runtime->pause;
    struct thread *thread = process_thread(process, header->thread);
    if (header->type == RECORD_SUSPEND) {
        bool is_background = subject->id == SUSPEND_FOR_GC_PREPARATION;
        process->collecting_thread =
            is_background || subject->id == SUSPEND_FOR_GC ? thread->tid : 0;
        *pause = (struct profile_marker){.value = 2, .kind = MARKER_GC_PAUSE};
        pause->label = is_background ? profile_string(session->profile, "background") : NULL;
        runtime->pause_start = header->time;
        runtime->knows_pause_reason = false;
    } else if (header->type == RECORD_GC_REASON) {
        pause->value = subject->id;
        pause->label = profile_string(session->profile, gc_reason_name(subject->value));
        runtime->knows_pause_reason = true;
    } else if (header->type == RECORD_GC && !runtime->knows_pause_reason) {
        pause->value = subject->id;
        pause->label = profile_string(session->profile, subject->value ? "induced" : "allocation");
    } else if (header->type == RECORD_RESUME) {
        process->collecting_thread = 0;
        pause->time = session_time(session, runtime->pause_start);
        pause->duration = header->time - min_u64(runtime->pause_start, header->time);
        pause->thread = thread_row(session->profile, process, thread);
        if (pause->label && runtime->pause_start)
            arrput(session->profile->markers, *pause);
        *pause = (struct profile_marker){0};
        runtime->pause_start = 0;
    }
}

static void handle_pool(struct session *session, struct process *process,
                        const struct wire_header *header, const struct wire_subject *subject)
{
    struct profile *profile = session->profile;
    uint32_t thread = named_thread_row(profile, process, process_thread(process, header->thread));
    struct profile_marker marker = {session_time(session, header->time),
                                    0,
                                    subject->id,
                                    thread,
                                    MARKER_THREAD_POOL,
                                    profile_string(profile, pool_reason_name(subject->value))};
    arrput(profile->markers, marker);
}

static void handle_subject(struct session *session, struct process *process,
                           struct agent_record *record)
{
    struct wire_subject subject;
    cursor_copy(&record->body, sizeof subject, &subject);
    switch (record->header.type) {
    case RECORD_MODULE_UNLOADED:
        code_map_unload_module(process->map, subject.id);
        forget_types(process->agent->runtime);
        break;
    case RECORD_READY:
        handle_trouble(session, process, (uint32_t)subject.value);
        handle_ready(session, record->header.time);
        break;
    case RECORD_GAVE_UP:
        handle_trouble(session, process, (uint32_t)subject.value);
        break;
    case RECORD_POOL:
        handle_pool(session, process, &record->header, &subject);
        break;
    case RECORD_THREAD_ASSIGNED:
    case RECORD_THREAD_NAMED:
        handle_managed_thread(session, process, record, &subject);
        break;
    case RECORD_THREAD_ENDED:
        (void)hmdel(process->agent->runtime->threads, subject.id);
        break;
    case RECORD_TIMER_STARTED:
        subject.id = thread_ids_outer(&process->agent->thread_ids, (uint32_t)subject.id);
        handle_timer_start(session, process, record->header.time, &subject);
        break;
    case RECORD_THREAD_TIME:
        subject.id = thread_ids_outer(&process->agent->thread_ids, (uint32_t)subject.id);
        handle_thread_time(session, process, record->header.time, &subject);
        break;
    case RECORD_ENDED_TIME:
        handle_ended_time(session, process, record->header.time, &subject);
        break;
    case RECORD_TIMER_STOPPED:
        end_thread(session, process,
                   thread_ids_outer(&process->agent->thread_ids, (uint32_t)subject.id),
                   record->header.time);
        break;
    case RECORD_SUSPEND:
    case RECORD_GC:
    case RECORD_GC_REASON:
    case RECORD_RESUME:
        handle_pause(session, process, &record->header, &subject);
        break;
    default:
        break;
    }
}

void handle_agent_record(struct session *session, struct agent_link *link,
                         struct agent_record *record)
{
    struct process *process = processes_get(&session->processes, link->channel.peer_pid);
    if (record->header.type == RECORD_HELLO)
        handle_hello(session, link, process, &record->body);
    if (process->agent != link)
        return;
    record->header.thread = thread_ids_outer(&link->thread_ids, record->header.thread);
    uint32_t type = record->header.type;
    if (type == RECORD_SAMPLE || type == RECORD_EVENT || type == RECORD_WALL_WAITING) {
        doubt_code_map(process, record->header.time);
        place_unreported_code(session, process, record->header.thread, record->header.time);
    }
    switch (type) {
    case RECORD_EVENT:
        handle_event(session, process, record);
        break;
    case RECORD_WALL_WAITING:
    case RECORD_WALL_RUNNING:
    case RECORD_WALL_ENDED:
        handle_wall_change(session, process, record);
        break;
    case RECORD_SAMPLE:
        handle_timer_sample(session, process, record);
        break;
    case RECORD_MODULE:
        handle_module(session, process, record);
        break;
    case RECORD_EARLIER_CODE:
        handle_earlier_code(session, process, &record->body);
        break;
    case RECORD_RUNDOWN_PART:
        add_rundown_part(link->runtime, &record->body);
        break;
    case RECORD_RUNDOWN_ENDED:
        link->runtime->awaits_code_list = true;
        break;
    case RECORD_MAPPINGS:
    case RECORD_MAPPINGS_IN_FLUX:
    case RECORD_LIBRARIES_STAYED:
    case RECORD_LASTING_LIBRARIES:
        handle_mappings(session, process, record);
        break;
    case RECORD_SEARCH_STARTED:
    case RECORD_SEARCH_FINISHED:
    case RECORD_JIT_STARTED:
    case RECORD_JIT_FINISHED:
    case RECORD_CODE:
    case RECORD_CODE_UNLOADED:
        handle_method(session, process, record);
        break;
    default:
        handle_subject(session, process, record);
    }
}
