// The processes and threads being recorded.
#pragma once

#include "recorder/code/code_map.h"

struct thread {
    uint32_t tid;
    uint32_t row; // in the profile; made when first needed
    const char *name;
    bool has_managed_name; // which is not cut to the system's length
    bool was_asked_for_name;

    struct jit_job *jit_jobs; // stb_ds array: a class constructor can make them nest

    bool timer_requested, has_timer, awaits_first_interruption;
    uint64_t cpu_time;       // at the last interruption
    uint64_t counted_time;   // of its CPU time: what is in the profile, or came before it
    uint64_t dropped_before; // as its last sample told
    uint64_t stack_end;      // as far as its timer has seen
    uint32_t broken_stacks;  // that the kernel's samples could not give whole

    uint64_t wall_since;    // up to when its time by the clock is in the profile; 0 if not followed
    uint32_t waiting_stack; // 0 while it runs
    uint32_t running_stack; // of its last sample of CPU time

    // The last stack, outermost first, which the next one mostly repeats.
    uint32_t *last_frames, *last_nodes;
};

struct thread_by_id {
    uint32_t key;
    struct thread *value;
};

struct process_by_id {
    uint32_t key;
    struct process *value;
};

struct jit_job {
    uint64_t function, start;
    unsigned stacks_outside; // in a row, with no frame in the compiler
};

struct process {
    uint32_t pid;
    uint32_t row;
    const char *name;
    struct code_map *map;
    bool borrows_map; // from the parent that forked it
    struct thread_by_id *threads;
    struct thread *latest_thread; // records come in runs, so this spares most look-ups
    uint32_t collecting_thread;   // that has stopped the runtime for a collection, or 0
    size_t live_threads;          // as the kernel tells
    struct agent_link *agent;     // NULL when it has none
    uint64_t counted_time;        // as in a thread, for those that have ended
    bool has_counted_time;
};

struct processes {
    struct process_by_id *by_id;
    struct process *latest;
};

void processes_deinit(struct processes *processes);

// Each makes what it does not find.
NEVER_NULL struct process *processes_get(struct processes *processes, uint32_t pid);
NEVER_NULL struct thread *process_thread(struct process *process, uint32_t tid);

void processes_remove(struct processes *processes, struct process *process);
void process_remove_thread(struct process *process, uint32_t tid);
// The process is about to run another program.
void process_reset(struct process *process);
// The map, for a change to it.
NEVER_NULL struct code_map *process_own_map(struct process *process);

void process_rename(struct profile *profile, struct process *process, const char *name);
void thread_rename(struct profile *profile, struct thread *thread, const char *name);
uint32_t process_row(struct profile *profile, struct process *process);
uint32_t thread_row(struct profile *profile, struct process *process, struct thread *thread);
// For a thread that may never be sampled, and so must be asked for its name.
uint32_t named_thread_row(struct profile *profile, struct process *process, struct thread *thread);
