// Works out what an address is: first how to unwind it, and when it is in a sample, its frames.
#pragma once

#include "recorder/code/descriptions.h"

// NULL when the address is in no known code.
struct site *site_at(struct code_map *map, uint64_t pc, bool interrupted);

// Whether `site` is where a method left its first body for the OSR body that holds `callee`.
bool site_is_osr_origin(const struct site *site, const struct site *callee);

// What a thread is doing for the runtime. Its code has no symbols to tell us.
enum runtime_work {
    WORK_OTHER,
    WORK_GC,
    WORK_JIT,
    WORK_COUNT
};

// Appends the site's frames, outermost first, to an stb_ds array. `callee` may be NULL.
void site_add_frames(struct site *site, const struct site *callee, enum runtime_work work,
                     struct describer *describer, struct code_map *map, uint32_t **frames);
