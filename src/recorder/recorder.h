// Samples a command and all its children, or a running process, into a profile.
#pragma once

#include "os/target.h"
#include "profile/profile.h"
#include "recorder/launch.h"

enum sample_clock {
    CLOCK_CHOICE_AUTO,
    CLOCK_CHOICE_PERF,
    CLOCK_CHOICE_TIMER
};

struct recorder_options {
    uint64_t period;
    enum sample_clock clock;
    bool native_images_off;
    uint32_t events; // a bit for each enum profile_event that is wanted beside CPU time
};

struct recorder;

// Gets ready to sample, and adds to `launch` what the command needs. NULL on failure.
struct recorder *recorder_new(const struct recorder_options *options, struct profile *profile,
                              struct launch *launch, struct error *error);
// Samples a running process instead. The recording has begun when this returns.
struct recorder *recorder_attach(const struct recorder_options *options, struct profile *profile,
                                 const struct target *target, struct error *error);
// Agents that are still running go inert.
void recorder_free(struct recorder *recorder);

void recorder_begin(struct recorder *recorder, uint32_t pid, const char *program);

// Waits until `other` is ready, there is work, or `deadline` comes; then brings the profile up to
// date. Returns whether `other` is ready.
bool recorder_work(struct recorder *recorder, os_file other, uint64_t deadline);

enum recorder_saving {
    SAVING_PART,
    SAVING_END_OF_FILE,
    SAVING_END // takes in all that is left
};

// Call before each saving of the profile.
void recorder_settle(struct recorder *recorder, enum recorder_saving saving);
// Call after the end of a file is saved: the profile starts afresh.
void recorder_renew(struct recorder *recorder);

struct recorder_status {
    uint64_t sample_count;
    size_t runtimes_seen;
    const char *trouble; // empty when there was none
    bool has_agents;
    bool has_left_perf_events;
};

struct recorder_status recorder_status(const struct recorder *recorder);
