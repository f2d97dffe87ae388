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
    bool is_attaching;          // the agent is catching up, so no sample could be named yet
    bool may_lack_mappings;     // since the kernel dropped records
    uint64_t libraries_checked; // when they last were, after such a loss
    size_t perf_stack_size;     // 0 when the kernel does not sample

    struct processes processes;
    struct binaries binaries;
    struct describer describer;
    struct unwinder unwinder;
    uint32_t *frames; // of the sample in hand

    struct kernel_names kernel_names;
    struct kernel_frame *kernel_frames;
    uint32_t kernel_module, kernel_time_thread;

    uint64_t sample_count, sampled_time, samples_without_agent;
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

void end_thread(struct session *session, struct process *process, uint32_t tid, uint64_t time);

// events.c
void handle_event(struct session *session, struct process *process, struct agent_record *record);
// Takes the totals of events that found no room in the ring.
void take_tallies(struct session *session, struct agent_link *link, uint64_t time);

// wall_time.c
void handle_wall_change(struct session *session, struct process *process,
                        struct agent_record *record);
void note_running_stack(struct session *session, struct process *process, struct thread *thread,
                        uint64_t time, uint32_t stack);
// Each puts time that has passed into the profile.
void settle_wall_time(struct session *session, struct process *process, struct thread *thread,
                      uint64_t until);
void settle_all_wall_time(struct session *session, struct process *process, uint64_t now,
                          bool is_last);

// awaited_code.c: comes before the unwinding of a stack, in a process that has an agent.
void place_unreported_code(struct session *session, struct process *process,
                           uint32_t sampled_thread, uint64_t time);

// mapping_records.c
void handle_mappings(struct session *session, struct process *process, struct agent_record *record);
// Removes those that could be unloaded from the map, and returns whether there were any.
bool keep_lasting_libraries(struct process *process);

// doubts.c
// Comes before the unwinding of a stack of that time, in a process that has an agent.
void doubt_code_map(struct process *process, uint64_t time);
// The kernel has dropped records, which may have told of a library that took another's place.
void doubt_kernel_mappings(struct session *session, uint64_t time);

// missed_time.c: the first is for a sample that follows dropped ones, and comes before its
// weighing.
void skip_dropped_time(struct session *session, struct process *process, struct thread *thread,
                       uint64_t time, uint64_t cpu_time);
void handle_thread_time(struct session *session, struct process *process, uint64_t time,
                        const struct wire_subject *clock);
void handle_ended_time(struct session *session, struct process *process, uint64_t time,
                       const struct wire_subject *ended);

// renewal.c: empties the profile, which then starts where it ended.
void session_renew(struct session *session);
// Now and then, closes the assemblies that no process has loaded.
void session_close_unused(struct session *session);

// samples.c: the first appends the unwinder's stack to `frames`, and the second gives their node.
void add_user_frames(struct session *session, struct process *process, const struct thread *thread);
uint32_t intern_stack(struct session *session, struct thread *thread);
void handle_kernel_sample(struct session *session, struct process *process, uint64_t time,
                          const struct perf_record *record);
void handle_timer_start(struct session *session, struct process *process, uint64_t time,
                        const struct wire_subject *timer);
void handle_timer_sample(struct session *session, struct process *process,
                         struct agent_record *record);
// CPU time that has no stack, under one label.
void add_unsampled_time(struct session *session, uint32_t thread, uint64_t time, uint64_t weight,
                        enum code_kind kind, const char *label);
