// A second thread of clrlens, with the lock and the condition that it shares with the first.
#pragma once

#include "base/error.h"
#include <stdint.h>

struct worker;

struct worker *worker_new(void);
// Runs `run` on a new thread, which takes none of the process's signals. At most once.
bool worker_start(struct worker *worker, void (*run)(void *), void *context, struct error *error);
// Waits for the thread to end, if one was started.
void worker_free(struct worker *worker);

void worker_lock(struct worker *worker);
void worker_unlock(struct worker *worker);

// Gives up the lock until worker_wake, or until clock_now reaches `deadline`. It may return early.
void worker_wait(struct worker *worker, uint64_t deadline);
void worker_wake(struct worker *worker);
