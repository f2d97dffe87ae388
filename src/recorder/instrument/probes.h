// The IL of each probe.
#pragma once

#include "recorder/instrument/plan.h"

// Readies the method in hand for probe_count. False if it is refused.
bool probes_begin_counting(struct plan_builder *plan, uint16_t *counters_local);
// Inserts a probe on a new counter, and gives that counter's number.
uint32_t probe_count(struct plan_builder *plan, uint16_t counters_local, enum il_place place,
                     uint32_t index, uint32_t way);

// Inserts the probes that time each call of the method in hand. False if it is refused.
bool probes_trace(struct plan_builder *plan, uint32_t trace_id);
