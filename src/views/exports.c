#include "views/exports.h"

static int compare_times(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;
    return a->time != b->time ? compare_u64(a->time, b->time) : compare_u64(a->stack, b->stack);
}

size_t thread_run_length(const struct profile_sample *first, const struct profile_sample *end)
{
    const struct profile_sample *next = first;
    while (next < end && next->thread == first->thread)
        next++;
    return (size_t)(next - first);
}

// One thread's samples are nearly always in order already.
static void sort_by_time(struct profile_sample *samples, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (samples[i].time < samples[i - 1].time) {
            qsort(samples, count, sizeof *samples, compare_times);
            return;
        }
    }
}

struct profile_sample *samples_by_thread(const struct view *view)
{
    size_t thread_count = arrlenu(view->profile->threads);
    AUTO_FREE size_t *next = xcalloc(thread_count + 1, sizeof *next);
    array_each (sample, view->profile->samples)
        next[sample->thread + 1] += view_selects(view, sample);
    for (size_t thread = 0; thread < thread_count; thread++)
        next[thread + 1] += next[thread];
    struct profile_sample *samples = NULL;
    arrsetlen(samples, next[thread_count]);
    if (!samples)
        return NULL;
    array_each (sample, view->profile->samples)
        if (view_selects(view, sample))
            samples[next[sample->thread]++] = *sample;
    for (size_t thread = 0, first = 0; thread < thread_count; first = next[thread++])
        sort_by_time(samples + first, next[thread] - first);
    return samples;
}

struct period_counter period_counter_of(const struct view *view)
{
    uint64_t period = view->selection.event == EVENT_CPU ? view->profile->info.period : 0;
    return (struct period_counter){period ? period : 1, period / 2};
}

uint64_t count_periods(struct period_counter *counter, uint64_t weight)
{
    weight += counter->remainder;
    counter->remainder = weight % counter->period;
    return weight / counter->period;
}
