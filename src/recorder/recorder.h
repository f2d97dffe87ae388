// Samples a command and all its children into a profile.
#pragma once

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
};

struct recorder;

// Gets ready to sample, and adds to `launch` what the command needs. NULL on failure.
struct recorder *recorder_new(const struct recorder_options *options, struct profile *profile,
                              struct launch *launch, struct error *error);
// Agents that are still running go inert.
void recorder_free(struct recorder *recorder);

void recorder_begin(struct recorder *recorder, uint32_t pid, const char *program);

// Waits until `other` is ready, there is work, or `deadline` comes; then brings the profile up to
// date. Returns whether `other` is ready.
bool recorder_work(struct recorder *recorder, os_file other, uint64_t deadline);
// Call before each saving of the profile. The last call takes in all that is left.
void recorder_settle(struct recorder *recorder, bool is_last);

struct recorder_status {
    uint64_t sample_count;
    size_t runtimes_seen;
    const char *trouble; // empty when there was none
};

struct recorder_status recorder_status(const struct recorder *recorder);
