// What the files of the recorder share while it turns records into a profile.
#pragma once

#include "os/perf_events.h"
#include "recorder/agent_link.h"
#include "recorder/code/descriptions.h"
#include "recorder/processes.h"
#include "recorder/unwind.h"
#include "symbols/kernel_names.h"

struct kernel_frame {
    uint64_t key;
    uint32_t value;
};

struct session {
    struct profile *profile;
    uint64_t start; // by clock_now
    uint64_t period;
    uint32_t first_pid; // of the command itself
    bool native_images_off;
    size_t perf_stack_size; // 0 when the kernel does not sample

    struct processes processes;
    struct binaries binaries;
    struct describer describer;
    struct unwinder unwinder;
    uint32_t *frames; // of the sample in hand

    struct kernel_names kernel_names;
    struct kernel_frame *kernel_frames;
    uint32_t kernel_module;

    uint64_t sample_count, sampled_time;
    size_t runtimes_seen;
    struct error trouble; // the first thing that an agent could not do; empty if none
};

static inline uint64_t session_time(const struct session *session, uint64_t time)
{
    return time > session->start ? time - session->start : 0;
}

// kernel_records.c
void handle_kernel_record(struct session *session, uint64_t time, const struct perf_record *record);

// agent_records.c
void handle_agent_record(struct session *session, struct agent_link *link,
                         struct agent_record *record);
void handle_agent_departure(struct session *session, struct agent_link *link);

// samples.c
void handle_kernel_sample(struct session *session, struct process *process, uint64_t time,
                          const struct perf_record *record);
void handle_timer_start(struct session *session, struct process *process, uint64_t time,
                        const struct wire_subject *timer);
void handle_timer_sample(struct session *session, struct process *process,
                         struct agent_record *record);
// CPU time that has no stack, under one label.
void add_unsampled_time(struct session *session, uint32_t thread, uint64_t time, uint64_t weight,
                        enum code_kind kind, const char *label);
