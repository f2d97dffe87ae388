// Follows a runtime's life, threads and pauses, and hands its other records on.
#include "base/text.h"
#include "recorder/runtime_state.h"
#include "wire/parts.h"

enum {
    SUSPEND_FOR_GC = 1,
    SUSPEND_FOR_GC_PREPARATION = 7 // the last pause of a background collection
};

// A thread may get its name before it starts.
struct managed_thread {
    uint64_t key;
    uint32_t tid;
    const char *name;
};

static void note_trouble(struct session *session, const struct wire_hello *hello, uint32_t pid)
{
    static const char *const causes[] = {
        [TROUBLE_NO_MEMORY] = "it could not share memory with clrlens; see ulimit -f and -v",
        [TROUBLE_NO_EVENTS] = "its runtime refused the profiler's requests",
        [TROUBLE_NO_TIMERS] = "it has no signal to spare for CPU timers"};
    struct error *trouble = *session->trouble.message ? NULL : &session->trouble;
    if (hello->version != WIRE_VERSION)
        error_format(trouble, "the agent library comes from another version of clrlens");
    else if (hello->trouble == TROUBLE_OLD_RUNTIME)
        error_format(trouble,
                     "process %u runs on .NET %u.%u, so its code has no names; clrlens needs "
                     ".NET 8 or later",
                     pid, hello->major, hello->minor);
    else if (hello->trouble && hello->trouble < COUNT_OF(causes))
        error_format(trouble, "process %u was not profiled: %s", pid, causes[hello->trouble]);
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
    if (process->agent == link)
        process->agent = NULL;
    if (!process->agent && (!process->live_threads || !session->perf_stack_size))
        processes_remove(&session->processes, process);
    if (!link->runtime)
        return;
    forget_modules(link->runtime);
    forget_methods(link->runtime);
    hmfree(link->runtime->threads);
    free(link->runtime);
}

static void handle_mappings(struct session *session, struct process *process, struct cursor *body)
{
    while (cursor_remaining(body)) {
        struct wire_mapping mapping;
        cursor_copy(body, sizeof mapping, &mapping);
        struct cursor path = cursor_of(wire_part(body));
        struct binary *binary =
            binaries_open_mapped(&session->binaries, process->pid, cursor_string(&path));
        if (binary)
            code_map_add_mapping(process->map, binary, &mapping);
    }
}

static void handle_managed_thread(struct session *session, struct process *process,
                                  struct agent_record *record, const struct wire_subject *subject)
{
    struct runtime_state *runtime = process->agent->runtime;
    struct managed_thread managed = hmgets(runtime->threads, subject->id);
    managed.key = subject->id;
    if (record->header.type == RECORD_THREAD_ASSIGNED)
        managed.tid = (uint32_t)subject->value;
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
    struct profile_marker *pause = &process->agent->runtime->pause;
    struct thread *thread = process_thread(process, header->thread);
    uint64_t time = session_time(session, header->time);
    if (header->type == RECORD_SUSPEND) {
        bool is_background = subject->id == SUSPEND_FOR_GC_PREPARATION;
        process->collecting_thread =
            is_background || subject->id == SUSPEND_FOR_GC ? thread->tid : 0;
        *pause = (struct profile_marker){time, .value = 2, .kind = MARKER_GC_PAUSE};
        pause->label = is_background ? profile_string(session->profile, "background") : NULL;
    } else if (header->type == RECORD_GC) {
        pause->value = subject->id;
        pause->label = profile_string(session->profile, subject->value ? "induced" : "allocation");
    } else {
        process->collecting_thread = 0;
        pause->duration = time - min_u64(pause->time, time);
        pause->thread = thread_row(session->profile, process, thread);
        if (pause->label && pause->time)
            arrput(session->profile->markers, *pause);
        *pause = (struct profile_marker){0};
    }
}

static void handle_subject(struct session *session, struct process *process,
                           struct agent_record *record)
{
    struct wire_subject subject;
    cursor_copy(&record->body, sizeof subject, &subject);
    switch (record->header.type) {
    case RECORD_MODULE_UNLOADED:
        code_map_unload_module(process->map, subject.id);
        break;
    case RECORD_THREAD_ASSIGNED:
    case RECORD_THREAD_NAMED:
        handle_managed_thread(session, process, record, &subject);
        break;
    case RECORD_THREAD_ENDED:
        (void)hmdel(process->agent->runtime->threads, subject.id);
        break;
    case RECORD_TIMER_STARTED:
        handle_timer_start(session, process, record->header.time, &subject);
        break;
    case RECORD_TIMER_STOPPED:
        process_remove_thread(process, (uint32_t)subject.id);
        break;
    case RECORD_SUSPEND:
    case RECORD_GC:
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
    switch (record->header.type) {
    case RECORD_SAMPLE:
        handle_timer_sample(session, process, record);
        break;
    case RECORD_MODULE:
        handle_module(session, process, record);
        break;
    case RECORD_MAPPINGS:
        handle_mappings(session, process, &record->body);
        break;
    case RECORD_SEARCH_STARTED:
    case RECORD_SEARCH_FINISHED:
    case RECORD_JIT_STARTED:
    case RECORD_JIT_FINISHED:
    case RECORD_CODE:
        handle_method(session, process, record);
        break;
    default:
        handle_subject(session, process, record);
    }
}
