// Threads of the program, in the order of their IDs, with what their owner knows of each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct known_thread {
    uint32_t thread;
    bool seen; // by the search for threads that is under way
    int timer;
    uint64_t cpu_time;
    enum {
        THREAD_UNTOLD,
        THREAD_RUNNING,
        THREAD_WAITING
    } state;
};

// A zeroed set is ready for use.
struct thread_set {
    struct known_thread *items;
    size_t count, capacity;
    uint64_t last_search, last_count;
};

void thread_set_deinit(struct thread_set *set);

// Each marks the thread as seen. NULL when it is not there, or when there is no memory.
struct known_thread *thread_set_find(struct thread_set *set, uint32_t thread);
struct known_thread *thread_set_add(struct thread_set *set, uint32_t thread);

// Whether threads may have come or gone. If so, see each that exists, and then sweep.
bool thread_set_needs_search(struct thread_set *set);
void thread_set_sweep(struct thread_set *set, void (*forget)(const struct known_thread *));
