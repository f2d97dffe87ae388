// Follows native libraries and composite images by an agent's lists of what is mapped.
#include "recorder/runtime_state.h"
#include "wire/parts.h"

struct listed_mapping {
    struct wire_mapping place;
    const char *path;
    struct binary *binary;
};

static struct listed_mapping *read_list(struct session *session, uint32_t pid, struct cursor *in)
{
    struct listed_mapping *list = NULL;
    while (cursor_remaining(in)) {
        struct listed_mapping listed = {0};
        cursor_copy(in, sizeof listed.place, &listed.place);
        struct cursor path = cursor_of(wire_part(in));
        listed.path = cursor_string(&path);
        if (*listed.path)
            listed.binary = binaries_open_mapped(&session->binaries, pid, listed.path);
        arrput(list, listed);
    }
    return list;
}

static bool is_listed(const struct region *region, const struct listed_mapping *list)
{
    const char *path = region->binary->path;
    // A file that has been deleted cannot be opened again, and its path gains a suffix.
    array_each (listed, list)
        if (listed->place.start < region->end &&
            region->start < listed->place.start + listed->place.size &&
            (listed->binary ? listed->binary == region->binary
                            : strncmp(listed->path, path, strlen(path)) == 0))
            return true;
    return false;
}

static bool is_inside_any(const struct region *region, const struct listed_mapping *list)
{
    array_each (listed, list)
        if (region->start - listed->place.start < listed->place.size)
            return true;
    return false;
}

static void keep_libraries(struct code_map *map, const struct listed_mapping *list,
                           bool (*is_kept)(const struct region *, const struct listed_mapping *))
{
    for (size_t i = arrlenu(map->file_regions); i--;) {
        struct region *region = map->file_regions[i];
        if (region->kind == REGION_NATIVE && !is_kept(region, list))
            code_map_remove(map, region);
    }
}

// Only a program that holds the runtime can be compressed.
static void add_inflated(struct code_map *map, const struct wire_mapping *place)
{
    const struct region *runtime = code_map_find(map, map->runtime_address);
    struct binary *image = runtime && runtime->binary
                               ? binaries_open_inflated(runtime->binary, place->size, place->offset)
                               : NULL;
    if (image)
        code_map_add(map, &(struct region){place->start, place->start + place->size,
                                           REGION_PRECOMPILED, image, place->start});
}

void handle_mappings(struct session *session, struct process *process, struct agent_record *record)
{
    AUTO_ARRAY struct listed_mapping *list = read_list(session, process->pid, &record->body);
    if (record->header.type == RECORD_LIBRARIES_STAYED) {
        keep_libraries(process->map, list, is_inside_any);
        return;
    }
    if (record->header.type == RECORD_LASTING_LIBRARIES) {
        struct runtime_state *runtime = process->agent->runtime;
        array_clear(runtime->lasting_libraries);
        array_each (listed, list)
            arrput(runtime->lasting_libraries, (struct listed_mapping){listed->place});
        return;
    }
    bool in_flux = record->header.type == RECORD_MAPPINGS_IN_FLUX;
    if (list) // else the agent could not look
        keep_libraries(process->map, list, is_listed);
    array_each (listed, list) {
        if (!*listed->path)
            add_inflated(process->map, &listed->place);
        else if (listed->binary && !(in_flux && listed->binary->native))
            code_map_add_mapping(process->map, listed->binary, &listed->place);
    }
}

bool keep_lasting_libraries(struct process *process)
{
    const struct listed_mapping *lasting = process->agent->runtime->lasting_libraries;
    size_t count = arrlenu(process->map->file_regions);
    if (lasting)
        keep_libraries(process->map, lasting, is_inside_any);
    return arrlenu(process->map->file_regions) < count;
}
