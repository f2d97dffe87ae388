// Decides where a method needs probes. Places that are always reached together share a counter, and
// a place whose count follows from those of the branches around it gets no probe at all.
#pragma once

#include "recorder/instrument/decisions.h"
#include "recorder/instrument/plan.h"

// After the run, these are applied in order: counter `to` += counter `from`.
struct counter_sum {
    uint32_t to, from;
};

// Inserts probes into the builder's method in hand, and appends to the stb_ds array `sums`.
// `counters` receives the counter of each of the method's points, if that is `wanted`, and then of
// each edge. False if the method is refused.
bool place_counters(struct plan_builder *plan, const struct source_method *method,
                    const bool *wanted, const struct decision_edge *edges, uint32_t *counters,
                    struct counter_sum **sums);
