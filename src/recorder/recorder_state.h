// What the files behind recorder.h share.
#pragma once

#include "recorder/handover.h"
#include "recorder/recorder.h"

struct recorder {
    struct session session;
    struct perf_events perf;
    struct handover handover;
    struct channel_listener listener;
    struct agent_link **agents;
    struct wait_item *waits;
    uint64_t next_drain, next_recovery;
    uint64_t last_arrival;          // of an agent
    bool met_deep_stack;            // in this drain
    uint64_t earlier_cpu_time;      // that the kernel counted while the agent caught up
    uint64_t earlier_children_time; // of a shell that went on to become clrlens
};

// recorder.c
NEVER_NULL struct recorder *recorder_blank(const struct recorder_options *options,
                                           struct profile *profile);
// `pid` is 0 for a command that has yet to start.
bool recorder_choose_source(struct recorder *recorder, const struct recorder_options *options,
                            uint32_t pid, struct error *error);
// As SAMPLER_VARIABLE. The caller frees it.
NEVER_NULL char *recorder_agent_settings(const struct recorder *recorder,
                                         const struct recorder_options *options);
void recorder_start_clock(struct session *session);

// drain.c: takes in the agents' messages, and returns whether a drain is due at once.
bool recorder_receive(struct recorder *recorder);
// Handles all records whose order is certain, or all there are if this is the last time.
void recorder_drain(struct recorder *recorder, bool is_last);
void recorder_remove_agent(struct recorder *recorder, size_t index);
