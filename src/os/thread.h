// Locks, and facts about the calling thread. Safe in the agent.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A zeroed lock is free.
struct thread_lock {
    uint64_t storage[8];
};

void thread_lock(struct thread_lock *lock);
void thread_unlock(struct thread_lock *lock);

// Leaves "" when the thread has no name.
void thread_own_name(char *name, size_t capacity);

struct thread_exit_hook {
    uintptr_t key;
};

bool thread_exit_hook_init(struct thread_exit_hook *hook, void (*run)(void *));
// Has the hook run with `value` when the calling thread ends.
void thread_exit_hook_arm(const struct thread_exit_hook *hook, void *value);
