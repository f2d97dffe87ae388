// Follows processes, threads and mappings as the kernel reports them.
#include "os/clock.h"
#include "os/peek.h"
#include "recorder/session.h"

enum {
    LIBRARY_HEADERS_SIZE = 1024 // enough to take in the build ID
};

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

static bool is_still_mapped(const struct region *library, uint32_t pid)
{
    uint8_t headers[LIBRARY_HEADERS_SIZE];
    struct span file = library->binary->bytes;
    file.size = min_u64(file.size, sizeof headers);
    return span_equal(file, span_of(headers, peek_memory(pid, library->base, file.size, headers)));
}

// The news of a library that took another's place may be among what the kernel dropped. An agent
// will list it soon, and until then the other must not get its samples.
static void forget_replaced_libraries(struct process *process)
{
    struct code_map *map = process->map;
    for (size_t i = process->agent ? arrlenu(map->file_regions) : 0; i--;) {
        struct region *region = map->file_regions[i];
        uint8_t probe; // nothing can be told of a process that has ended
        if (region->kind == REGION_NATIVE && region->base &&
            !is_still_mapped(region, process->pid) &&
            peek_memory(process->pid, map->runtime_address, sizeof probe, &probe))
            code_map_remove(map, region);
    }
}

static void handle_loss(struct session *session, uint64_t time, uint64_t count)
{
    session->may_lack_mappings = true;
    if (!session->is_attaching)
        session->profile->info.dropped_samples += count;
    if (time < session->libraries_checked)
        return;
    session->libraries_checked = clock_now();
    for (size_t i = 0; i < hmlenu(session->processes.by_id); i++)
        forget_replaced_libraries(session->processes.by_id[i].value);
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
