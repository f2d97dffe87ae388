// Decides where a method needs probes. Places that are always reached together share one.
#pragma once

#include "recorder/instrument/decisions.h"
#include "recorder/instrument/plan.h"

// Inserts probes into the builder's method in hand. Gives the counter of each of the method's
// points that is `wanted`, and of each edge. False if the method is refused.
bool place_counters(struct plan_builder *plan, const struct source_method *method,
                    const bool *wanted, const struct decision_edge *edges, uint32_t *point_counters,
                    uint32_t *edge_counters);
