// Sends recordings to Grafana Pyroscope from a thread of its own, through a spool in memory.
// docs/pyroscope.md says what is retried and what is dropped.
#pragma once

#include "base/buffer.h"
#include "views/push/labels.h"

struct pusher_options {
    const char *url;
    uint64_t spool_size; // bytes
    bool raw_frames;     // leaves out profile_fold_async
    // Tells the user of a change, such as the start of an outage. Either thread may call it.
    void (*notify)(const char *message);
};

// Each recording that was submitted is in exactly one, unless it proved to hold no samples.
struct push_counts {
    uint64_t sent;
    uint64_t refused;   // by the server, in whole or in part
    uint64_t dropped;   // to make room, for its age, or because it could not be read
    uint64_t abandoned; // still waiting at the end
};

struct pusher;

// Takes the labels, and leaves them empty. NULL on failure.
struct pusher *pusher_new(const struct pusher_options *options, struct push_labels *labels,
                          struct error *error);

// Spools a copy of a .clens file.
void pusher_submit(struct pusher *pusher, const char *path);

// Goes on sending for at most `patience` nanoseconds and about a second more, and frees the pusher.
struct push_counts pusher_finish(struct pusher *pusher, uint64_t patience);
