// The sampler's way out to the recorder. All of this folder is safe in a signal handler.
#pragma once

#include "os/channel.h"
#include "wire/ring.h"

struct outbox {
    struct channel channel;
    struct ring ring;
    _Atomic bool open; // false before the start, and once the recorder is gone
};

extern struct outbox outbox;

static inline bool outbox_is_open(void)
{
    return atomic_load_explicit(&outbox.open, memory_order_acquire);
}

// A header for now and the calling thread.
struct wire_header outbox_header(enum record_type type, size_t size);

// Copies a whole record into the ring.
void outbox_post(struct span record);
void outbox_post_subject(enum record_type type, uint64_t id, uint64_t value);
// Copies the interrupted thread's stack into the ring.
void outbox_post_sample(const struct interruption *interruption);
void outbox_count_dropped_event(void);
