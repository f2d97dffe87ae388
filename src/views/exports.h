// The formats of `clrlens export` that other tools read. docs/exports.md describes each.
#pragma once

#include "views/view.h"

export_writer export_folded, export_pprof, export_speedscope, export_firefox;

// Copies of the selected samples by thread and then by time, in an stb_ds array.
struct profile_sample *samples_by_thread(const struct view *view);
// How many samples from `first` on, and before `end`, are of its thread.
size_t thread_run_length(const struct profile_sample *first, const struct profile_sample *end);

// Turns weights into whole periods. The remainder is carried on, so that rounding keeps the sum.
struct period_counter {
    uint64_t period, remainder;
};

// Counts samples at the nominal rate for CPU time, and leaves any other weight as it is.
struct period_counter period_counter_of(const struct view *view);
uint64_t count_periods(struct period_counter *counter, uint64_t weight);
