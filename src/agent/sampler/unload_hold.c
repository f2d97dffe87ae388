#include "agent/sampler/unload_hold.h"

#include "agent/sampler/sampler.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/guest_stack.h"
#include "os/thread.h"

#define LONGEST_STEP (100 * MILLISECOND) // between two callbacks of a batch

enum {
    PAUSE_FOR_UNLOADING = 2, // COR_PRF_SUSPEND_FOR_APPDOMAIN_SHUTDOWN
    PATIENCE_NAPS = 5000 // of a millisecond, so that time for which the process is stopped is free
};

static struct thread_lock lock;
static bool is_holding; // under the lock, as is the next
static unsigned naps;
static _Atomic bool has_caught_one, is_paused;
static _Atomic unsigned pauses;
static _Atomic uint64_t last_destruction;
static uint32_t finalizer;

static void set_holding(bool holds)
{
    thread_lock(&lock);
    is_holding = holds;
    naps = 0;
    thread_unlock(&lock);
}

void unload_hold_begin(void)
{
    is_paused = false;
    last_destruction = 0;
    set_holding(true);
    sampler_monitor(MONITOR_MODULE_LOADS | MONITOR_ASSEMBLY_LOADS | MONITOR_SUSPENDS);
}

static void consider_thread(uint32_t thread)
{
    if (!finalizer && guest_thread_has_name(thread, ".NET Finalizer"))
        finalizer = thread;
}

static uint64_t finalizers_cpu_time(void)
{
    uint64_t cpu_time = 0;
    guest_thread_cpu_time(finalizer, &cpu_time);
    return cpu_time;
}

// Inside a batch it waits only for a pause, its own or another's.
static bool finalizer_rests_through_nap(void)
{
    unsigned pauses_before = pauses;
    bool was_paused = is_paused;
    uint64_t cpu_time = finalizers_cpu_time(), ignored;
    guest_sleep(1);
    return !was_paused &&
           (!finalizer || guest_waiting_thread(finalizer, &(struct registers){0}, &ignored)) &&
           finalizers_cpu_time() == cpu_time && pauses == pauses_before;
}

void unload_hold_settle(void)
{
    // This needs the lock that a pause holds, so it waits out one that began unannounced.
    struct com_object *threads;
    if (COM_CALL(sampler.info, EnumThreads, &threads) == CLR_OK)
        COM_CALL(threads, Release);
    guest_each_thread(consider_thread);
    uint64_t seen = last_destruction, cpu_time = finalizers_cpu_time();
    while (!has_caught_one && !sampler.is_shutting_down) {
        // If it works on and on with no callback, then that is for the program's own finalizers.
        bool is_outside = finalizer_rests_through_nap() ||
                          (!is_paused && finalizers_cpu_time() > cpu_time + LONGEST_STEP);
        if (last_destruction != seen) {
            seen = last_destruction;
            cpu_time = finalizers_cpu_time();
        } else if (is_outside && clock_now() > seen + LONGEST_STEP) {
            break;
        }
    }
    last_destruction = 0;
}

void unload_hold_end(void)
{
    set_holding(false);
}

bool unload_hold_enter(void)
{
    thread_lock(&lock);
    naps = 0;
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

static bool stays_caught(void)
{
    thread_lock(&lock);
    is_holding = is_holding && ++naps < PATIENCE_NAPS;
    bool is_caught = is_holding;
    has_caught_one = is_caught;
    thread_unlock(&lock);
    return is_caught;
}

void unload_hold_on_announcement(void)
{
    while (stays_caught())
        guest_sleep(1);
}

void unload_hold_on_destruction(void)
{
    last_destruction = clock_now();
    thread_lock(&lock);
    thread_unlock(&lock);
}

void unload_hold_on_pause(uint32_t reason)
{
    if (reason == PAUSE_FOR_UNLOADING)
        last_destruction = clock_now();
    is_paused = true;
    pauses++;
}

void unload_hold_on_resumption(void)
{
    is_paused = false;
    pauses++;
}
