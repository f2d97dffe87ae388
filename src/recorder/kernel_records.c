// Follows processes, threads and mappings as the kernel reports them.
#include "recorder/session.h"

static void handle_birth(struct session *session, const struct perf_record *record)
{
    struct process *parent = processes_get(&session->processes, record->parent_pid);
    const char *name = process_thread(parent, record->parent_tid)->name;
    struct process *process = processes_get(&session->processes, record->pid);
    if (process == parent) {
        process->live_threads++;
    } else {
        process_reset(process);
        code_map_release(process->map);
        process->map = code_map_share(parent->map);
        process->borrows_map = true;
        process->name = parent->name;
    }
    process_remove_thread(process, record->tid);
    process_thread(process, record->tid)->name = name;
}

static void handle_death(struct session *session, struct process *process, uint32_t tid,
                         uint64_t time)
{
    end_thread(session, process, tid, time);
    process->live_threads -= process->live_threads > 0;
    if (!process->live_threads && !process->agent)
        processes_remove(&session->processes, process);
}

static void handle_mapping(struct session *session, struct process *process,
                           const struct perf_record *record)
{
    // The JIT's own memory comes by the thousand, and its agent describes what is in it.
    if (strncmp(record->name, "//", 2) == 0 || strncmp(record->name, "/memfd:", 7) == 0)
        return;
    struct binary *binary = binaries_open_mapped(&session->binaries, process->pid, record->name);
    if (binary)
        code_map_add_mapping(process_own_map(process), binary,
                             &(struct wire_mapping){record->start, record->size, record->offset});
}

static void handle_loss(struct session *session, uint64_t time, uint64_t count)
{
    session->may_lack_mappings = true;
    if (!session->is_attaching)
        session->profile->info.dropped_samples += count;
    doubt_kernel_mappings(session, time);
}

void handle_kernel_record(struct session *session, uint64_t time, const struct perf_record *record)
{
    if (record->type == PERF_LOSS)
        handle_loss(session, time, record->lost);
    if (record->type == PERF_LOSS || record->type == PERF_OTHER)
        return;
    struct process *process = processes_get(&session->processes, record->pid);
    if (record->type == PERF_EXEC) {
        process_reset(process);
        process_rename(session->profile, process, record->name);
    }
    if (record->type == PERF_EXEC || record->type == PERF_RENAME) {
        struct thread *thread = process_thread(process, record->tid);
        if (!thread->has_managed_name)
            thread_rename(session->profile, thread, record->name);
    } else if (record->type == PERF_SAMPLE) {
        if (!session->is_attaching)
            handle_kernel_sample(session, process, time, record);
    } else if (record->type == PERF_MAPPING) {
        handle_mapping(session, process, record);
    } else if (record->type == PERF_BIRTH) {
        handle_birth(session, record);
    } else {
        handle_death(session, process, record->tid, time);
    }
}
