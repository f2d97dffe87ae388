// Keeps the code map from naming a frame for what may have been unloaded without a word.
#include "os/clock.h"
#include "os/peek.h"
#include "recorder/runtime_state.h"

enum {
    LIBRARY_HEADERS_SIZE = 1024 // enough to take in the build ID
};

// Past the agent's last look, any library that can be unloaded may have been replaced.
static void doubt_libraries(struct process *process, uint64_t time)
{
    struct agent_link *link = process->agent;
    if (link->mappings_known_until && time > link->mappings_known_until &&
        keep_lasting_libraries(process))
        agent_link_request_mappings(link);
}

// Whether news may have been lost between the time `*heeded` and this one, which then replaces it.
static bool has_lost_news(const struct ring_losses *losses, uint64_t time, uint64_t *heeded)
{
    if (losses->last <= *heeded || time < losses->first)
        return false;
    *heeded = time;
    return true;
}

void doubt_code_map(struct process *process, uint64_t time)
{
    const struct ring_control *ring = process->agent->ring.control;
    struct runtime_state *runtime = process->agent->runtime;
    doubt_libraries(process, time);
    if (has_lost_news(&ring->lost_code_unloads, time, &runtime->code_losses_heeded))
        forget_all_dynamic_code(process);
    if (has_lost_news(&ring->lost_module_unloads, time, &runtime->module_losses_heeded)) {
        code_map_unload_collectibles(process->map);
        forget_types(runtime);
    }
}

static bool is_still_mapped(const struct region *library, uint32_t pid)
{
    uint8_t headers[LIBRARY_HEADERS_SIZE];
    struct span file = library->binary->bytes;
    file.size = min_u64(file.size, sizeof headers);
    return span_equal(file, span_of(headers, peek_memory(pid, library->base, file.size, headers)));
}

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

void doubt_kernel_mappings(struct session *session, uint64_t time)
{
    if (time < session->libraries_checked)
        return;
    session->libraries_checked = clock_now();
    for (size_t i = 0; i < hmlenu(session->processes.by_id); i++)
        forget_replaced_libraries(session->processes.by_id[i].value);
}
