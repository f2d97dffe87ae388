#include "recorder/code/code_map.h"

#include <search.h>

enum {
    SMALLEST_PAGE = 4096
};

struct collectible {
    uint64_t key;     // the module
    uint64_t *starts; // of the code that was added with it
};

// Regions in the tree never overlap, so "equal" finds one that overlaps the key.
static int compare_regions(const void *first, const void *second)
{
    const struct region *a = first, *b = second;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct region *find_overlap(const struct code_map *map, uint64_t start, uint64_t end)
{
    struct region key = {start, end};
    struct region **found = tfind(&key, &map->file_tree, compare_regions);
    if (!found)
        found = tfind(&key, &map->compiled_tree, compare_regions);
    return found ? *found : NULL;
}

struct region *code_map_find(const struct code_map *map, uint64_t address)
{
    return find_overlap(map, address, address + 1);
}

bool code_map_overlaps(const struct code_map *map, uint64_t start, uint64_t end)
{
    return find_overlap(map, start, end);
}

static void **tree_of(struct code_map *map, const struct region *region)
{
    return region->binary ? &map->file_tree : &map->compiled_tree;
}

static void forget_sites(struct code_map *map, struct region *region)
{
    while (region->sites) {
        struct site *site = region->sites;
        region->sites = site->next;
        word_table_remove(&map->sites, site->key);
        arrfree(site->frames);
        free(site);
    }
    word_table_deinit(&region->functions);
}

void code_map_remove(struct code_map *map, struct region *region)
{
    tdelete(region, tree_of(map, region), compare_regions);
    forget_sites(map, region);
    for (size_t i = 0; region->binary && i < arrlenu(map->file_regions); i++)
        if (map->file_regions[i] == region)
            arrdelswap(map->file_regions, i);
    free(region->compiled);
    free(region);
}

static void renew_range(struct code_map *map, uint64_t start, uint64_t end,
                        bool (*renew)(void *, struct compiled_code *), void *context)
{
    for (struct region *region; start < end && (region = find_overlap(map, start, end));) {
        renew_range(map, start, region->start, renew, context);
        start = region->end;
        forget_sites(map, region);
        if (region->compiled && !renew(context, region->compiled))
            code_map_remove(map, region);
    }
}

void code_map_renew(struct code_map *map, bool (*renew)(void *, struct compiled_code *),
                    void *context)
{
    renew_range(map, 0, UINT64_MAX, renew, context);
}

void code_map_add(struct code_map *map, const struct region *region)
{
    if (region->start >= region->end) {
        free(region->compiled);
        return;
    }
    for (struct region *old; (old = find_overlap(map, region->start, region->end));) {
        if (old->binary && old->binary == region->binary && old->base == region->base)
            return;
        code_map_remove(map, old);
    }
    struct region *copy = xcalloc(1, sizeof *copy);
    *copy = *region;
    copy->sites = NULL;
    copy->functions = (struct word_table){0};
    tsearch(copy, tree_of(map, copy), compare_regions);
    if (copy->binary)
        arrput(map->file_regions, copy);
    if (code_map_is_collectible(map, copy->collectible_module))
        arrput(hmgetp(map->collectibles, copy->collectible_module)->starts, copy->start);
}

struct code_map *code_map_new(void)
{
    return code_map_share(xcalloc(1, sizeof(struct code_map)));
}

struct code_map *code_map_share(struct code_map *map)
{
    map->users++;
    return map;
}

void code_map_release(struct code_map *map)
{
    if (--map->users)
        return;
    word_table_deinit(&map->sites); // at once, since the user is waiting
    for (struct region *region; (region = find_overlap(map, 0, UINT64_MAX));)
        code_map_remove(map, region);
    arrfree(map->file_regions);
    word_table_deinit(&map->modules);
    for (size_t i = 0; i < hmlenu(map->collectibles); i++)
        arrfree(map->collectibles[i].starts);
    hmfree(map->collectibles);
    free(map);
}

struct code_map *code_map_own(struct code_map *map)
{
    // The runtime does not live on in a forked child, so the libraries are all that matter.
    struct code_map *copy = code_map_new();
    array_each (region, map->file_regions)
        code_map_add(copy, *region);
    code_map_release(map);
    return copy;
}

// The byte at `offset` of the file, in its one section of code, lies at `address`.
static void add_composite(struct code_map *map, struct binary *binary, uint64_t address,
                          uint64_t offset)
{
    const struct pe_image *pe = managed_image_pe(binary->managed);
    for (uint32_t i = 0; i < pe->section_count; i++) {
        struct pe_section section = pe_section_at(pe, i);
        if (!(section.characteristics & PE_SECTION_EXECUTABLE))
            continue;
        uint64_t base = address - offset + section.file_offset - section.range.rva;
        code_map_add(map, &(struct region){base, base + pe->size_of_image, REGION_PRECOMPILED,
                                           binary, base});
        return;
    }
}

void code_map_add_mapping(struct code_map *map, struct binary *binary,
                          const struct wire_mapping *mapping)
{
    struct native_segment segment;
    if (binary->native &&
        native_image_segment(binary->native, mapping->offset, mapping->size, &segment)) {
        uint64_t start = mapping->start - mapping->offset + segment.offset;
        code_map_add(map, &(struct region){start, start + segment.code.size, REGION_NATIVE, binary,
                                           start - segment.address, segment.code});
        return;
    }
    // Pages round both ends of a mapping, so only its middle is sure to be in the right file.
    uint64_t middle = mapping->offset + mapping->size / 2;
    if (binary->native)
        binary = binaries_open_bundled(binary, &middle);
    if (binary)
        add_composite(map, binary, mapping->start + mapping->size / 2, middle);
}

void code_map_set_runtime(struct code_map *map, uint64_t address, uint16_t major)
{
    map->runtime_address = address;
    map->runtime_major = major;
    struct region *runtime = code_map_find(map, address);
    if (runtime)
        forget_sites(map, runtime); // they were taken for ordinary native code
}

void code_map_load_module(struct code_map *map, uint64_t id, struct module_row *row,
                          bool is_collectible)
{
    code_map_unload_module(map, id); // in case the news of that was dropped
    word_table_put(&map->modules, id, (uintptr_t)row);
    if (is_collectible && id)
        hmputs(map->collectibles, (struct collectible){id});
}

// The runtime frees whole heaps, so the code that shares a page goes too. That takes in a generic
// over several collectible modules, which is filed under only one of them.
static void remove_with_neighbours(struct code_map *map, struct region *region)
{
    uint64_t start = region->start, last = start;
    for (; region && region->compiled; region = find_overlap(map, start - start % SMALLEST_PAGE,
                                                             (last | (SMALLEST_PAGE - 1)) + 1)) {
        start = min_u64(start, region->start);
        last = max_u64(last, region->end - 1);
        code_map_remove(map, region);
    }
}

void code_map_unload_module(struct code_map *map, uint64_t id)
{
    word_table_remove(&map->modules, id);
    if (!code_map_is_collectible(map, id))
        return;
    AUTO_ARRAY uint64_t *starts = hmgetp(map->collectibles, id)->starts;
    (void)hmdel(map->collectibles, id);
    array_each (start, starts) {
        struct region *region = code_map_find(map, *start);
        if (region && region->collectible_module == id)
            remove_with_neighbours(map, region);
    }
}

void code_map_unload_collectibles(struct code_map *map)
{
    while (hmlenu(map->collectibles))
        code_map_unload_module(map, map->collectibles[0].key);
}

bool code_map_is_collectible(struct code_map *map, uint64_t id)
{
    return map->collectibles && hmgeti(map->collectibles, id) >= 0;
}

struct module_row *code_map_module(struct code_map *map, uint64_t id)
{
    return (struct module_row *)word_table_get(&map->modules, id);
}

void code_map_mark_binaries(const struct code_map *map)
{
    word_table_each (entry, &map->modules)
        ((struct module_row *)entry->value)->is_marked = true;
    array_each (region, map->file_regions)
        (*region)->binary->is_marked = true;
}

static uint64_t site_key(uint64_t pc, bool interrupted)
{
    return pc ^ (uint64_t)interrupted << 63;
}

struct site *code_map_cached_site(struct code_map *map, uint64_t pc, bool interrupted)
{
    return (struct site *)word_table_get(&map->sites, site_key(pc, interrupted));
}

void code_map_prefetch_sites(const struct code_map *map, const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        word_table_prefetch(&map->sites, site_key(addresses[i], false));
    for (size_t i = 0; i < count; i++) {
        const struct site *site =
            (const void *)word_table_get(&map->sites, site_key(addresses[i], false));
        if (site) {
            __builtin_prefetch(site);
            __builtin_prefetch(&site->only_frame);
        }
    }
}

struct site *code_map_cache_site(struct code_map *map, uint64_t pc, bool interrupted,
                                 const struct site *site)
{
    uint64_t key = site_key(pc, interrupted);
    struct site *copy = xcalloc(1, sizeof *copy);
    *copy = *site;
    copy->key = key;
    word_table_put(&map->sites, key, (uintptr_t)copy);
    copy->next = site->region->sites;
    site->region->sites = copy;
    return copy;
}
