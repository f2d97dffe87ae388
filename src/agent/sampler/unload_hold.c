#include "agent/sampler/unload_hold.h"

#include "agent/sampler/sampler.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/thread.h"

#define PATIENCE (WIRE_HOLD_SECONDS * SECOND)
#define LONGEST_STEP (100 * MILLISECOND) // of a batch that was already under way

static struct thread_lock lock;
static _Atomic bool is_holding, has_caught_one;
static _Atomic uint64_t last_destruction;

void unload_hold_begin(void)
{
    has_caught_one = false;
    last_destruction = 0;
    is_holding = true;
    sampler_monitor(MONITOR_MODULE_LOADS | MONITOR_ASSEMBLY_LOADS);
}

void unload_hold_settle(void)
{
    uint64_t deadline = clock_now() + PATIENCE;
    while (!has_caught_one && clock_now() < min_u64(last_destruction + LONGEST_STEP, deadline))
        guest_sleep(1);
    last_destruction = 0;
}

void unload_hold_end(void)
{
    thread_lock(&lock);
    is_holding = false;
    thread_unlock(&lock);
}

bool unload_hold_enter(void)
{
    thread_lock(&lock);
    if (is_holding)
        return true;
    thread_unlock(&lock);
    return false;
}

bool unload_hold_has_leaked(void)
{
    return last_destruction;
}

void unload_hold_leave(void)
{
    thread_unlock(&lock);
}

void unload_hold_on_announcement(void)
{
    has_caught_one = true;
    for (uint64_t deadline = clock_now() + PATIENCE; is_holding; guest_sleep(1))
        if (clock_now() > deadline)
            unload_hold_end();
}

void unload_hold_on_destruction(void)
{
    last_destruction = clock_now();
    thread_lock(&lock);
    thread_unlock(&lock);
}
