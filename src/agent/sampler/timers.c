// The set of threads that have a CPU timer.
#include "agent/sampler/sampler.h"

#include "agent/sampler/thread_set.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/guest_stack.h"
#include "os/thread.h"

#define NOTABLE_PROGRESS (100 * MILLISECOND)

enum {
    REST_TO_WORK = 500 // so following takes 0.2% of a processor, however many threads come and go
};

static struct thread_lock lock;
static struct thread_set threads;
static _Atomic bool enabled;
static uint64_t next_search;
static uint64_t live_time;        // of the threads that the search under way has met
static _Atomic uint64_t own_time; // of the agent's thread, which is no work of the program's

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

// Returns the CPU time that the thread has used so far.
static uint64_t start_timer(uint32_t thread)
{
    uint64_t cpu_time;
    struct known_thread *added =
        guest_thread_cpu_time(thread, &cpu_time) ? thread_set_add(&threads, thread) : NULL;
    if (!added)
        return 0;
    outbox_post_subject(RECORD_TIMER_STARTED, thread, cpu_time); // before its first sample
    added->cpu_time = cpu_time;
    if (!cpu_timer_start(thread, sampler.period, &added->timer))
        added->timer = NO_CPU_TIMER;
    return cpu_time;
}

static void stop_timer(struct known_thread *known)
{
    if (known->timer != NO_CPU_TIMER)
        cpu_timer_stop(known->timer);
    thread_set_remove(&threads, known);
}

void timers_add_thread(uint32_t thread)
{
    thread_lock(&lock);
    struct known_thread *known = thread_set_find(&threads, thread);
    if (known)
        stop_timer(known); // it may have been for an earlier thread with this ID
    if (enabled)
        start_timer(thread);
    thread_unlock(&lock);
}

static void see_thread(uint32_t thread)
{
    thread_lock(&lock);
    if (!thread_set_find(&threads, thread))
        live_time += start_timer(thread);
    thread_unlock(&lock);
}

// So that the recorder can tell a thread that works and gives no samples.
static void note_progress(struct known_thread *known, uint64_t cpu_time)
{
    if (cpu_time < known->cpu_time + NOTABLE_PROGRESS || !sampler_has(SAMPLER_USE_TIMERS) ||
        known->thread == guest_thread_id())
        return;
    known->cpu_time = cpu_time;
    outbox_post_subject(RECORD_THREAD_TIME, known->thread, cpu_time);
}

// Returns how many are left. The lock is given up between threads, so none waits long to start.
static size_t forget_ended_threads(void)
{
    size_t left = 0;
    uint32_t thread = 0;
    do {
        thread_lock(&lock);
        struct known_thread *known = thread_set_next(&threads, thread);
        thread = known ? known->thread : 0;
        uint64_t cpu_time;
        if (known && guest_thread_cpu_time(thread, &cpu_time)) {
            live_time += cpu_time;
            left++;
            note_progress(known, cpu_time);
        } else if (known) {
            stop_timer(known);
            outbox_post_subject(RECORD_TIMER_STOPPED, thread, 0);
        }
        thread_unlock(&lock);
    } while (thread);
    return left;
}

static void post_ended_time(bool is_all, uint64_t total, uint64_t live)
{
    if (total && sampler_has(SAMPLER_USE_TIMERS))
        outbox_post_subject(RECORD_ENDED_TIME, is_all, total - min_u64(live, total));
}

// The runtime announces its managed threads, but not those of the collector or of native code.
void timers_follow_threads_now(void)
{
    uint64_t now = clock_now(), started = clock_thread_cpu(), total = cpu_timers_process_time();
    live_time = 0;
    if (forget_ended_threads() != guest_thread_count() && sampler_has(SAMPLER_USE_TIMERS))
        guest_each_thread(see_thread);
    post_ended_time(false, total, live_time);
    if (!sampler.is_ready)
        return; // this may be the program's thread
    own_time = clock_thread_cpu();
    next_search = now + min_u64((own_time - started) * REST_TO_WORK, SECOND);
}

void timers_follow_threads(void)
{
    if (enabled && clock_now() >= next_search && thread_set_needs_search(&threads))
        timers_follow_threads_now();
}

void timers_report_exit(void)
{
    post_ended_time(true, cpu_timers_process_time(), own_time);
}

void timers_stop_all(void)
{
    thread_lock(&lock);
    while (threads.count)
        stop_timer(&threads.items[threads.count - 1]);
    thread_set_deinit(&threads);
    next_search = 0;
    own_time = 0;
    if (atomic_exchange(&enabled, false))
        cpu_timers_deinit();
    thread_unlock(&lock);
}
