// Sampling by the kernel needs an administrator on Windows, so the agent takes every sample.
#include "os/perf_events.h"

bool perf_events_init(struct perf_events *events, uint64_t period, bool needs_kernel,
                      struct error *error)
{
    (void)period, (void)needs_kernel;
    *events = (struct perf_events){0};
    return error_set(error, "perf events exist only on Linux");
}

bool perf_events_attach(struct perf_events *events, uint32_t pid, uint64_t period,
                        bool needs_kernel, struct error *error)
{
    (void)pid;
    return perf_events_init(events, period, needs_kernel, error);
}

// With no rings, nothing calls for more than these.

void perf_events_deinit(struct perf_events *events)
{
    (void)events;
}

uint64_t perf_events_cpu_time(const struct perf_events *events)
{
    (void)events;
    return 0;
}

void perf_events_count_switches(struct perf_events *events)
{
    (void)events;
}

uint64_t perf_events_switches(const struct perf_events *events)
{
    (void)events;
    return 0;
}

bool perf_ring_is_filling(const struct perf_ring *ring)
{
    (void)ring;
    return false;
}

bool perf_ring_peek(struct perf_ring *ring, uint64_t *time)
{
    (void)ring;
    *time = 0;
    return false;
}

void perf_ring_read(struct perf_events *events, struct perf_ring *ring, struct perf_record *record)
{
    (void)events, (void)ring;
    *record = (struct perf_record){PERF_OTHER};
}
