// Threads of the program, in the order of their IDs, with what their owner knows of each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct known_thread {
    uint32_t thread;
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

// NULL when there is no such thread, or no memory. A result is good until the set changes.
struct known_thread *thread_set_find(struct thread_set *set, uint32_t thread);
struct known_thread *thread_set_next(struct thread_set *set, uint32_t after);
struct known_thread *thread_set_add(struct thread_set *set, uint32_t thread);
void thread_set_remove(struct thread_set *set, struct known_thread *known);

// Whether threads may have come or gone. A listing made while others end can skip a thread, so
// only a thread's own clock tells that it has ended.
bool thread_set_needs_search(struct thread_set *set);
