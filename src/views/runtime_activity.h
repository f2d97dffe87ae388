// What the garbage collector, the JIT and the thread pool did during the selection.
#pragma once

#include "views/view.h"

struct duration_tally {
    uint64_t count, time, longest;
};

enum {
    GENERATION_COUNT = 3
};

struct runtime_activity {
    uint64_t span; // the length of the selected time range
    struct duration_tally pauses, pauses_by_generation[GENERATION_COUNT];
    struct duration_tally compiled, recompiled;
    uint64_t precompiled;
    uint64_t pool_changes, most_workers, starvations;
};

struct runtime_activity runtime_activity(const struct view *view);

// Pauses and the pool concern a whole process, so only the time range applies to markers.
bool view_covers_marker(const struct view *view, const struct profile_marker *marker);
// "compiled", "recompiled" and so on.
const char *method_outcome_name(enum method_outcome outcome);
