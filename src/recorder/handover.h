// Perf events reprogram a timer at each switch between threads, which in a virtual machine can cost
// a busy service a third of its throughput. CPU timers have no such cost. So when the user has left
// the choice to us, a program that keeps switching is handed over from the one to the other.
#pragma once

#include "recorder/session.h"

struct handover {
    enum {
        HANDOVER_NEVER,
        HANDOVER_WATCHING,
        HANDOVER_ASKED, // both sources run, and the kernel's samples still count
        HANDOVER_DONE
    } stage;
    unsigned busy_looks; // in a row
    struct activity {
        uint64_t time, switches, samples, samples_without_agent;
    } last;
};

// Call after each drain. True, once, when every agent has its timers and the perf events can go.
bool handover_advance(struct handover *handover, const struct session *session,
                      const struct perf_events *perf, struct agent_link **agents);
