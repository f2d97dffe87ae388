#include "os/thread.h"

#include <pthread.h>

// PTHREAD_MUTEX_INITIALIZER is all zeros in glibc and musl.
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct thread_lock), "a mutex must fit");

void thread_lock(struct thread_lock *lock)
{
    pthread_mutex_lock((pthread_mutex_t *)lock->storage);
}

void thread_unlock(struct thread_lock *lock)
{
    pthread_mutex_unlock((pthread_mutex_t *)lock->storage);
}

void thread_own_name(char *name, size_t capacity)
{
    if (pthread_getname_np(pthread_self(), name, capacity) != 0)
        name[0] = 0;
}

bool thread_exit_hook_init(struct thread_exit_hook *hook, void (*run)(void *))
{
    pthread_key_t key;
    if (pthread_key_create(&key, run) != 0)
        return false;
    hook->key = key;
    return true;
}

void thread_exit_hook_arm(const struct thread_exit_hook *hook, void *value)
{
    pthread_setspecific((pthread_key_t)hook->key, value);
}
