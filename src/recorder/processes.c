#include "recorder/processes.h"

#include "os/process_threads.h"

struct process *processes_get(struct processes *processes, uint32_t pid)
{
    if (processes->latest && processes->latest->pid == pid)
        return processes->latest;
    struct process *process = hmget(processes->by_id, pid);
    if (process)
        return processes->latest = process;
    process = xcalloc(1, sizeof *process);
    *process = (struct process){pid, .name = "", .map = code_map_new(), .live_threads = 1};
    hmput(processes->by_id, pid, process);
    return process;
}

struct thread *process_thread(struct process *process, uint32_t tid)
{
    if (process->latest_thread && process->latest_thread->tid == tid)
        return process->latest_thread;
    struct thread *thread = hmget(process->threads, tid);
    if (thread)
        return process->latest_thread = thread;
    thread = xcalloc(1, sizeof *thread);
    *thread = (struct thread){tid, .name = ""};
    hmput(process->threads, tid, thread);
    return thread;
}

void process_remove_thread(struct process *process, uint32_t tid)
{
    struct thread *thread = hmget(process->threads, tid);
    if (!thread)
        return;
    (void)hmdel(process->threads, tid);
    process->latest_thread = NULL;
    process->counted_time += thread->counted_time;
    arrfree(thread->jit_jobs);
    arrfree(thread->last_frames);
    arrfree(thread->last_nodes);
    free(thread);
}

static void process_deinit(struct process *process)
{
    while (hmlenu(process->threads))
        process_remove_thread(process, process->threads[0].key);
    hmfree(process->threads);
    code_map_release(process->map);
}

void process_reset(struct process *process)
{
    process_deinit(process);
    *process = (struct process){process->pid, .name = "", .map = code_map_new(), .live_threads = 1};
}

struct code_map *process_own_map(struct process *process)
{
    if (process->borrows_map)
        process->map = code_map_own(process->map);
    process->borrows_map = false;
    return process->map;
}

void processes_remove(struct processes *processes, struct process *process)
{
    (void)hmdel(processes->by_id, process->pid);
    processes->latest = NULL;
    process_deinit(process);
    free(process);
}

void processes_deinit(struct processes *processes)
{
    while (hmlenu(processes->by_id))
        processes_remove(processes, processes->by_id[0].value);
    hmfree(processes->by_id);
}

void process_rename(struct profile *profile, struct process *process, const char *name)
{
    process->name = profile_string(profile, name);
    if (process->row)
        profile->processes[process->row].name = process->name;
}

void thread_rename(struct profile *profile, struct thread *thread, const char *name)
{
    if (strcmp(thread->name, name) == 0)
        return;
    thread->name = profile_string(profile, name);
    if (thread->row)
        profile->threads[thread->row].name = thread->name;
}

uint32_t process_row(struct profile *profile, struct process *process)
{
    if (!process->row)
        process->row =
            profile_add_process(profile, &(struct profile_process){process->pid, process->name});
    return process->row;
}

uint32_t thread_row(struct profile *profile, struct process *process, struct thread *thread)
{
    if (!thread->row)
        thread->row =
            profile_add_thread(profile, &(struct profile_thread){process_row(profile, process),
                                                                 thread->tid, thread->name});
    return thread->row;
}

uint32_t named_thread_row(struct profile *profile, struct process *process, struct thread *thread)
{
    if (!*thread->name && !thread->was_asked_for_name) {
        AUTO_FREE char *name = process_thread_name(process->pid, thread->tid);
        thread_rename(profile, thread, name);
        thread->was_asked_for_name = true;
    }
    return thread_row(profile, process, thread);
}
