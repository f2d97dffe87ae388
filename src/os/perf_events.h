// Samples that the kernel takes, and its news of processes, threads and mappings.
#pragma once

#include "os/file.h"
#include "os/registers.h"

struct perf_ring {
    os_file handle; // ready when the ring is filling
    uint8_t *memory;
    size_t size; // of the data
    uint64_t position;
    int cpu;
};

struct perf_events {
    struct perf_ring *rings; // stb_ds array: one for each processor
    size_t stack_size;       // how many bytes of stack a sample can hold
    size_t chain_limit;      // and how many addresses
    bool needs_kernel, follows_children;
    bool samples_kernel; // else no sample is taken while a thread is in the kernel
    uint8_t *scratch;
    os_file switch_counter; // 0 when there is none
    os_file *attached;      // stb_ds array: an event for each processor and thread that was running
};

// Arms sampling for every program that this process starts from now on, and all their children.
bool perf_events_init(struct perf_events *events, uint64_t period, bool needs_kernel,
                      struct error *error);
// Starts sampling a running process instead, and all that it starts from now on.
bool perf_events_attach(struct perf_events *events, uint32_t pid, uint64_t period,
                        bool needs_kernel, struct error *error);
void perf_events_deinit(struct perf_events *events);

// The CPU time of all those programs so far, in the kernel too.
uint64_t perf_events_cpu_time(const struct perf_events *events);

// Call before the first program starts. The second gives how often their threads have left a
// processor, or 0 if that is not being counted.
void perf_events_count_switches(struct perf_events *events);
uint64_t perf_events_switches(const struct perf_events *events);

enum perf_record_type {
    PERF_OTHER,
    PERF_SAMPLE,
    PERF_MAPPING,
    PERF_EXEC,
    PERF_RENAME,
    PERF_BIRTH,
    PERF_DEATH,
    PERF_LOSS
};

// What it points to lasts until the next call for any ring.
struct perf_record {
    enum perf_record_type type;
    uint32_t pid, tid;
    const char *name;                // of a mapped file, a program or a thread
    uint32_t parent_pid, parent_tid; // of a birth
    uint64_t start, size, offset;    // of a mapping
    uint64_t lost;

    // Of a sample. Chains are 64-bit addresses, innermost first.
    bool has_registers;
    struct registers registers; // where the thread was, or entered the kernel
    struct span kernel_chain;
    struct span user_chain; // return addresses, found by following frame pointers
    bool chain_is_cut;
    struct span stack;
};

// Whether its records must be read now, since it could overflow before the next wake-up.
bool perf_ring_is_filling(const struct perf_ring *ring);
// The time of a ring's next record; false when it has none.
bool perf_ring_peek(struct perf_ring *ring, uint64_t *time);
// Reads the record that was peeked. Its space is given back at the next peek.
void perf_ring_read(struct perf_events *events, struct perf_ring *ring, struct perf_record *record);
