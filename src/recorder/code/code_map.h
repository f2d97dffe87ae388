// What lies at each address of one process. Records are applied in the order of time, so the map
// always describes the moment of the sample in hand, however often addresses are reused.
#pragma once

#include "base/word_table.h"
#include "recorder/code/binaries.h"

enum region_kind {
    REGION_NATIVE,
    REGION_PRECOMPILED,
    REGION_COMPILED
};

struct region {
    uint64_t start, end;
    enum region_kind kind;
    struct binary *binary;          // of a native or precompiled region
    uint64_t base;                  // what is added to the file's addresses
    struct span code;               // of a native region, from `start` on
    struct compiled_code *compiled; // owned; one allocation
    uint64_t collectible_module;    // with which compiled code is freed, or 0
    struct site *sites;
    struct word_table functions; // of a precompiled region: those named so far
};

// What is known of one address that a stack has passed through.
struct site {
    uint64_t key;
    struct region *region;
    uint64_t address; // inside the instruction
    struct unwind_rule rule;
    bool interrupted;  // else the thread is inside a call made here
    bool links_frame;  // its function is in the chain of frame pointers
    bool follows_call; // of a return address
    bool knows_callee; // its frames were checked against the method that it calls
    bool is_stub;
    bool is_c_library;
    bool is_runtime, is_compiler;
    // Made on first use. Managed code: the method, then what was inlined into it. The runtime: its
    // frame when it is doing each kind of work.
    uint32_t *frames;
    struct site *next;   // in its region
    uint32_t only_frame; // when there is just one; it spares a cache miss
};

struct code_map {
    unsigned users; // a forked child uses its parent's until it changes anything
    // Search trees. Most addresses are in files, of which there are few.
    void *file_tree, *compiled_tree;
    struct region **file_regions;
    struct word_table sites;
    struct word_table modules;
    struct collectible *collectibles;
    uint64_t runtime_address;
    uint16_t runtime_major;
};

NEVER_NULL struct code_map *code_map_new(void);
NEVER_NULL struct code_map *code_map_share(struct code_map *map);
void code_map_release(struct code_map *map);
// Releases `map`, and returns a copy for a forked child to change.
NEVER_NULL struct code_map *code_map_own(struct code_map *map);

// Takes the place of whatever it overlaps.
void code_map_add(struct code_map *map, const struct region *region);
void code_map_remove(struct code_map *map, struct region *region);
// Forgets every site, and the compiled code for which `renew` returns false.
void code_map_renew(struct code_map *map, bool (*renew)(void *, struct compiled_code *),
                    void *context);
struct region *code_map_find(const struct code_map *map, uint64_t address);
bool code_map_overlaps(const struct code_map *map, uint64_t start, uint64_t end);
// Adds what an executable mapping of a file holds.
void code_map_add_mapping(struct code_map *map, struct binary *binary,
                          const struct wire_mapping *mapping);

// `address` is inside the runtime's own code.
void code_map_set_runtime(struct code_map *map, uint64_t address, uint16_t major);

void code_map_load_module(struct code_map *map, uint64_t id, struct module_row *row,
                          bool is_collectible);
// A collectible module takes its code with it.
void code_map_unload_module(struct code_map *map, uint64_t id);
void code_map_unload_collectibles(struct code_map *map);
bool code_map_is_collectible(struct code_map *map, uint64_t id);
// NULL for a module that is not loaded.
struct module_row *code_map_module(struct code_map *map, uint64_t id);
// Marks what the process still holds, for binaries_sweep.
void code_map_mark_binaries(const struct code_map *map);

// An interrupted thread's pc, and a return address that is the same number, are different sites.
struct site *code_map_cached_site(struct code_map *map, uint64_t pc, bool interrupted);
// Brings the sites of these return addresses into the cache together, rather than one by one.
void code_map_prefetch_sites(const struct code_map *map, const uint64_t *addresses, size_t count);
NEVER_NULL struct site *code_map_cache_site(struct code_map *map, uint64_t pc, bool interrupted,
                                            const struct site *site);
