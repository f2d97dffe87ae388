// A line on the terminal that shows a recording growing.
#pragma once

#include "profile/profile.h"

struct progress {
    bool enabled, shown;
};

// Nothing is ever shown unless standard error is a terminal.
void progress_init(struct progress *progress, bool wanted);
// Clears the line.
void progress_deinit(struct progress *progress);

void progress_show(struct progress *progress, const struct profile_info *info, uint64_t samples);
