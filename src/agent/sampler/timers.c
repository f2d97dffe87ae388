// The set of threads that have a CPU timer.
#include "agent/sampler/sampler.h"

#include "agent/sampler/thread_set.h"
#include "os/guest.h"
#include "os/thread.h"

static struct thread_lock lock;
static struct thread_set threads;
static _Atomic bool enabled;

bool timers_enable(void)
{
    if (!enabled && cpu_timers_init(outbox_post_sample))
        enabled = true;
    return enabled;
}

bool timers_are_enabled(void)
{
    return enabled;
}

static void start_timer(uint32_t thread, struct known_thread *known)
{
    int timer;
    uint64_t cpu_time;
    if (!cpu_timer_start(thread, sampler.period, &timer, &cpu_time))
        return;
    outbox_post_subject(RECORD_TIMER_STARTED, thread, cpu_time);
    if (known)
        cpu_timer_stop(known->timer);
    else
        known = thread_set_add(&threads, thread);
    if (known)
        known->timer = timer;
    else
        cpu_timer_stop(timer);
}

void timers_add_thread(uint32_t thread, bool is_new)
{
    thread_lock(&lock);
    struct known_thread *known = thread_set_find(&threads, thread);
    if (enabled && (is_new || !known))
        start_timer(thread, known);
    thread_unlock(&lock);
}

static void see_thread(uint32_t thread)
{
    thread_lock(&lock);
    if (!thread_set_find(&threads, thread) && sampler_has(SAMPLER_USE_TIMERS))
        start_timer(thread, NULL);
    thread_unlock(&lock);
}

static void stop_timer(const struct known_thread *ended)
{
    cpu_timer_stop(ended->timer);
    outbox_post_subject(RECORD_TIMER_STOPPED, ended->thread, 0);
}

// The runtime announces its managed threads, but not those of the collector or of native code.
void timers_follow_threads(void)
{
    if (!enabled || !thread_set_needs_search(&threads))
        return;
    guest_each_thread(see_thread);
    thread_lock(&lock);
    thread_set_sweep(&threads, stop_timer);
    thread_unlock(&lock);
}

void timers_stop_all(void)
{
    thread_lock(&lock);
    for (size_t i = 0; i < threads.count; i++)
        cpu_timer_stop(threads.items[i].timer);
    thread_set_deinit(&threads);
    if (atomic_exchange(&enabled, false))
        cpu_timers_deinit();
    thread_unlock(&lock);
}
