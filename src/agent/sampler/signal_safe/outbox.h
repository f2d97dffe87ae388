// The sampler's way out to the recorder. It does nothing while it is closed. All but
// outbox_close, outbox_header and outbox_post_subject is safe in a signal handler.
#pragma once

#include "os/channel.h"
#include "wire/ring.h"

struct outbox {
    struct channel channel;
    struct ring ring;
    _Atomic bool open; // false before the start, and once the recorder is gone
    _Atomic unsigned users;
    _Atomic uint32_t patient_thread;
};

extern struct outbox outbox;

static inline bool outbox_is_open(void)
{
    return atomic_load_explicit(&outbox.open, memory_order_acquire);
}

// Frees the ring and channel, once no thread is using them.
void outbox_close(void);
// The agent's own thread, unlike the program's, may wait some seconds for the recorder to make
// room.
void outbox_be_patient(bool is_patient);
// False once such a wait has been in vain.
bool outbox_is_patient(void);

// A header for now and the calling thread.
struct wire_header outbox_header(enum record_type type, size_t size);

// Through the channel. False when that is full.
bool outbox_send(struct span record, os_file attachment);
// Wakes it, too.
bool outbox_recorder_listens(void);

// Whether the ring would hold at most `limit` bytes with `size` more.
bool outbox_has_room(size_t size, size_t limit);
// Copies a whole record into the ring; or its start, and then more.
void outbox_post(struct span record);
void outbox_post_with(struct span record, struct span more);
void outbox_post_subject(enum record_type type, uint64_t id, uint64_t value);
// Copies the interrupted thread's stack into the ring.
void outbox_post_sample(const struct interruption *interruption);
void outbox_tally(enum stack_event kind, struct span description, uint64_t weight);
void outbox_count_dropped_event(void);
void outbox_note_all_timers(void);
void outbox_note_wall_interval(uint64_t interval);
// Sets one of the ring's `compiling_since`.
void outbox_note_compilation(size_t place, uint64_t since);
// Moves the ring's `mappings_known_until` on, and returns it.
uint64_t outbox_note_mappings_known(uint64_t until);
