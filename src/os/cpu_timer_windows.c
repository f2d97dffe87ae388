// Windows has no timers on CPU time. One thread wakes each period, and pauses those threads that
// have used enough since their last sample.
#include "os/cpu_timer.h"

#include "os/clock.h"
#include "os/thread.h"
#include "os/thread_windows.h"
#include "os/time_windows.h"

enum {
    HIGH_RESOLUTION_TIMER = 2,
    // A thread that has used this many periods, and was always found waiting, spends them in going
    // to sleep and waking up.
    MOST_OWED_PERIODS = 200,
    SMALLEST_MOVE = 20000 // nanoseconds: a pause itself costs the thread a little
};

struct cpu_timer {
    struct own_thread thread; // with no handle, this slot is free
    uint32_t id;
    uint64_t sampled_at, looked_at; // by its CPU time
};

static void (*interruption_handler)(const struct interruption *);
static struct thread_lock lock;
static struct cpu_timer *timers;
static size_t slot_count, live_count;
static uint64_t timer_period;
static _Atomic uint32_t sampling_thread; // or 0
static HANDLE sampling_handle;
static uint64_t earlier_sampling_time; // the CPU time of sampling threads that have ended

static void look_at(struct cpu_timer *timer)
{
    struct interruption interruption = {.cpu_time = thread_cpu_time(timer->thread.handle),
                                        .thread = timer->id};
    // Half a period, since a busy thread is always a little short of a whole one.
    if (interruption.cpu_time < timer->looked_at + SMALLEST_MOVE ||
        interruption.cpu_time < timer->sampled_at + timer_period / 2)
        return;
    timer->looked_at = interruption.cpu_time;
    thread_name_of(timer->thread.handle, interruption.thread_name, THREAD_NAME_SIZE);
    struct pause pause;
    if (!own_thread_pause(&timer->thread, &pause))
        return;
    // The time that a waiting thread has used goes to the next sample that finds it running.
    if (!pause.is_waiting ||
        interruption.cpu_time - timer->sampled_at > MOST_OWED_PERIODS * timer_period) {
        interruption.registers = pause.registers;
        interruption.stack_end = pause.stack_end;
        interruption_handler(&interruption);
        timer->sampled_at = interruption.cpu_time;
    }
    own_thread_resume(&timer->thread);
}

static void retire(void)
{
    earlier_sampling_time += thread_cpu_time(sampling_handle);
    CloseHandle(sampling_handle);
    sampling_thread = 0;
}

// False when no timer is left. The lock is given up between threads, so none waits long to start.
static bool look_at_all(void)
{
    for (size_t i = 0;; i++) {
        thread_lock(&lock);
        bool is_done = i >= slot_count, goes_on = live_count;
        if (!goes_on)
            retire();
        else if (!is_done && timers[i].thread.handle)
            look_at(&timers[i]);
        thread_unlock(&lock);
        if (is_done || !goes_on)
            return goes_on;
    }
}

static DWORD WINAPI sample(void *alarm)
{
    // Above the program's threads, or a busy machine would be sampled least.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    uint64_t next = clock_now();
    do {
        uint64_t now = clock_now(), interval = max_u64(timer_period, clock_tick() / 2);
        // However many threads there are, the program gets half an interval to itself.
        next = max_u64(next + interval, now + interval / 2);
        LARGE_INTEGER delay = {.QuadPart = -(int64_t)((next - now) / 100)};
        SetWaitableTimer(alarm, &delay, 0, NULL, NULL, FALSE);
        WaitForSingleObject(alarm, INFINITE);
    } while (look_at_all());
    CloseHandle(alarm);
    return 0;
}

static bool start_sampling(void)
{
    HANDLE alarm = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    DWORD id;
    sampling_handle = alarm ? CreateThread(NULL, 0, sample, alarm, 0, &id) : NULL;
    if (sampling_handle)
        sampling_thread = id;
    else
        close_handle(&alarm);
    return sampling_handle;
}

static struct cpu_timer *free_slot(void)
{
    for (size_t i = 0; live_count < slot_count; i++)
        if (!timers[i].thread.handle)
            return &timers[i];
    struct cpu_timer *larger = realloc(timers, (slot_count + 1) * sizeof *timers);
    if (!larger)
        return NULL;
    timers = larger;
    timers[slot_count] = (struct cpu_timer){0};
    return &timers[slot_count++];
}

bool cpu_timers_init(void (*handler)(const struct interruption *))
{
    interruption_handler = handler;
    return true;
}

// The sampling thread ends by itself, once it finds no timer.
void cpu_timers_deinit(void)
{
}

bool cpu_timer_start(uint32_t thread, uint64_t period, int *timer)
{
    struct own_thread own;
    if (!own_thread_init(&own, thread))
        return false;
    uint64_t cpu_time = thread_cpu_time(own.handle);
    thread_lock(&lock);
    timer_period = period;
    struct cpu_timer *slot =
        thread != sampling_thread && (sampling_thread || start_sampling()) ? free_slot() : NULL;
    if (slot) {
        *slot = (struct cpu_timer){own, thread, cpu_time, cpu_time};
        *timer = (int)(slot - timers);
        live_count++;
    }
    thread_unlock(&lock);
    if (!slot)
        CloseHandle(own.handle);
    return slot;
}

void cpu_timer_stop(int timer)
{
    thread_lock(&lock);
    CloseHandle(timers[timer].thread.handle);
    timers[timer].thread.handle = NULL;
    live_count--;
    thread_unlock(&lock);
}

uint32_t cpu_timers_thread(void)
{
    return sampling_thread;
}

uint64_t cpu_timers_process_time(void)
{
    uint64_t total = process_cpu_time();
    thread_lock(&lock);
    uint64_t ours =
        earlier_sampling_time + (sampling_thread ? thread_cpu_time(sampling_handle) : 0);
    thread_unlock(&lock);
    return total - min_u64(ours, total);
}
