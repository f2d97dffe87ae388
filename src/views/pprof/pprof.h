// Writes some of a view's stacks at a time as gzipped pprof messages. A message costs time only for
// what is in it, however large the view is.
#pragma once

#include "views/view.h"

// What a pprof profile calls its values and its period.
struct pprof_types {
    const char *count; // NULL leaves the count out
    const char *weight;
    const char *period;
    enum unit period_unit;
};

// Borrows both arguments.
struct pprof_encoder *pprof_encoder_new(const struct view *view, const struct pprof_types *types);
void pprof_encoder_free(struct pprof_encoder **owner);

// Starts a message at the end of `out`, dated `delay` nanoseconds after the view.
void pprof_begin(struct pprof_encoder *encoder, uint64_t delay, struct buffer *out);
// Adds a sample with no thread. Returns the message's size so far, uncompressed.
size_t pprof_add(struct pprof_encoder *encoder, uint32_t stack, uint64_t count, uint64_t weight);
void pprof_end(struct pprof_encoder *encoder);
