#include "os/worker.h"

#include "base/memory.h"
#include "os/clock.h"
#include <pthread.h>
#include <signal.h>
#include <string.h>

struct worker {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool started;
    void (*run)(void *);
    void *context;
};

struct worker *worker_new(void)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    return worker;
}

static void *enter(void *argument)
{
    struct worker *worker = argument;
    worker->run(worker->context);
    return NULL;
}

bool worker_start(struct worker *worker, void (*run)(void *), void *context, struct error *error)
{
    worker->run = run;
    worker->context = context;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = pthread_create(&worker->thread, NULL, enter, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    worker->started = cause == 0;
    return worker->started || error_set(error, "cannot start a thread: %s", strerror(cause));
}

void worker_free(struct worker *worker)
{
    if (worker->started)
        pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

void worker_lock(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
}

void worker_unlock(struct worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
}

void worker_wait(struct worker *worker, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    pthread_cond_timedwait(&worker->changed, &worker->lock, &until);
}

void worker_wake(struct worker *worker)
{
    pthread_cond_broadcast(&worker->changed);
}
