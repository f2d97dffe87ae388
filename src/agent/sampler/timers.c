// The set of threads that have a CPU timer.
#include "agent/sampler/sampler.h"

#include "os/clock.h"
#include "os/guest.h"
#include <pthread.h>

struct timed_thread {
    uint32_t thread;
    int timer;
    bool seen; // by the search for threads that is under way
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timed_thread *threads; // sorted
static size_t thread_count, thread_capacity;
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

static size_t place_of(uint32_t thread)
{
    size_t low = 0;
    for (size_t high = thread_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (threads[middle].thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(void)
{
    if (thread_count < thread_capacity)
        return true;
    size_t capacity = thread_capacity * 2 + 64;
    struct timed_thread *larger = realloc(threads, capacity * sizeof *threads);
    if (!larger)
        return false;
    threads = larger;
    thread_capacity = capacity;
    return true;
}

static void start_timer(uint32_t thread, size_t place, bool replaces)
{
    struct timed_thread added = {thread, .seen = true};
    uint64_t cpu_time;
    if (!make_room() || !cpu_timer_start(thread, sampler.period, &added.timer, &cpu_time))
        return;
    outbox_post_subject(RECORD_TIMER_STARTED, thread, cpu_time);
    if (replaces)
        cpu_timer_stop(threads[place].timer);
    else
        memmove(threads + place + 1, threads + place, (thread_count++ - place) * sizeof *threads);
    threads[place] = added;
}

void timers_add_thread(uint32_t thread, bool is_new)
{
    pthread_mutex_lock(&lock);
    size_t place = place_of(thread);
    bool known = place < thread_count && threads[place].thread == thread;
    if (known)
        threads[place].seen = true;
    if (enabled && (is_new || !known))
        start_timer(thread, place, known);
    pthread_mutex_unlock(&lock);
}

static void stop_unseen_timers(void)
{
    pthread_mutex_lock(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < thread_count; i++) {
        if (!threads[i].seen) {
            cpu_timer_stop(threads[i].timer);
            outbox_post_subject(RECORD_TIMER_STOPPED, threads[i].thread, 0);
            continue;
        }
        threads[kept] = threads[i];
        threads[kept++].seen = false;
    }
    thread_count = kept;
    pthread_mutex_unlock(&lock);
}

static void see_thread(uint32_t thread)
{
    pthread_mutex_lock(&lock);
    size_t place = place_of(thread);
    if (place < thread_count && threads[place].thread == thread)
        threads[place].seen = true;
    else if (sampler.options & SAMPLER_USE_TIMERS)
        start_timer(thread, place, false);
    pthread_mutex_unlock(&lock);
}

// The runtime announces its managed threads, but not those of the collector or of native code.
void timers_follow_threads(void)
{
    static uint64_t last_search, last_count;
    uint64_t now = clock_now(), count = guest_thread_count();
    if (!enabled || (count == last_count && now - last_search < SECOND))
        return;
    last_search = now;
    last_count = count;
    guest_each_thread(see_thread);
    stop_unseen_timers();
}

void timers_stop_all(void)
{
    pthread_mutex_lock(&lock);
    enabled = false;
    for (size_t i = 0; i < thread_count; i++)
        cpu_timer_stop(threads[i].timer);
    thread_count = 0;
    pthread_mutex_unlock(&lock);
}
