#include "os/worker.h"

#include "os/clock.h"
#include "os/system_windows.h"

struct worker {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
    HANDLE thread;
    void (*run)(void *);
    void *context;
};

struct worker *worker_new(void)
{
    return xcalloc(1, sizeof(struct worker));
}

static DWORD WINAPI enter(void *argument)
{
    struct worker *worker = argument;
    worker->run(worker->context);
    return 0;
}

bool worker_start(struct worker *worker, void (*run)(void *), void *context, struct error *error)
{
    worker->run = run;
    worker->context = context;
    worker->thread = CreateThread(NULL, 0, enter, worker, 0, NULL);
    return worker->thread || error_set_system(error, "cannot start a thread");
}

void worker_free(struct worker *worker)
{
    if (worker->thread)
        WaitForSingleObject(worker->thread, INFINITE);
    close_handle(&worker->thread);
    free(worker);
}

void worker_lock(struct worker *worker)
{
    AcquireSRWLockExclusive(&worker->lock);
}

void worker_unlock(struct worker *worker)
{
    ReleaseSRWLockExclusive(&worker->lock);
}

void worker_wait(struct worker *worker, uint64_t deadline)
{
    uint64_t milliseconds = (deadline - min_u64(clock_now(), deadline)) / MILLISECOND + 1;
    SleepConditionVariableSRW(&worker->changed, &worker->lock,
                              (DWORD)min_u64(milliseconds, INFINITE), 0);
}

void worker_wake(struct worker *worker)
{
    WakeAllConditionVariable(&worker->changed);
}
