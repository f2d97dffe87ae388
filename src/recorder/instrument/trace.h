// Call tracing as an instrumenter: which methods to trace, and their call trees as a profile.
#pragma once

#include "profile/profile.h"
#include "recorder/instrument/session.h"

struct traced_method {
    struct guest_module *module;
    uint32_t token;
    bool is_debuggable;
    uint32_t frame; // in the profile; 0 until it is first called
};

struct trace {
    struct instrumenter instrumenter;
    struct instrument_session *session;
    struct profile profile;
    struct traced_method *methods; // stb_ds array, by trace_id
    uint32_t *modules;             // stb_ds array of rows of the profile, by plan_id
    uint64_t start_time, start_ticks;
    uint64_t calls;
    uint64_t unplaced_calls; // counted, but with no place in the tree and no time of their own
    double probe_cost;       // in nanoseconds a call, as taken out
};

void trace_init(struct trace *trace, struct instrument_session *session);
void trace_deinit(struct trace *trace);

// Adds the call trees of one process to the profile.
void trace_collect(struct instrumenter *self, const struct guest_process *process);
