// The recorder's end of one sampling agent: its channel and ring, as one stream of records.
#pragma once

#include "base/cursor.h"
#include "os/channel.h"
#include "os/clock.h"
#include "recorder/thread_ids.h"
#include "wire/ring.h"

// One that has not ended by then is taken to have failed, which the runtime does not announce.
#define LONGEST_COMPILATION (2 * SECOND)

struct agent_record {
    struct wire_header header;
    struct cursor body;
    os_file attachment;
};

struct agent_link {
    struct channel channel;
    struct ring ring;
    struct thread_ids thread_ids;
    bool closed; // the process has ended or run another program
    bool was_asked_for_timers;
    uint64_t dropped_samples, dropped_events; // that are already in the profile
    uint64_t mappings_known_until;            // as of this drain; 0 if the kernel tells of them
    struct runtime_state *runtime;            // NULL until its hello

    struct queued_message *queue; // stb_ds array, in the order of time
    enum ring_state ring_state;   // at the last peek
    struct span ring_record;      // that was peeked; empty when the record is a message
    uint64_t last_ring_time;
};

// Takes over the channel.
NEVER_NULL struct agent_link *agent_link_new(const struct channel *channel);
void agent_link_free(struct agent_link *link);

// Takes in what is waiting on the channel. Returns whether its records should be handled at once.
bool agent_link_receive(struct agent_link *link);

// Shows the earliest record, which stays until agent_link_consume.
bool agent_link_peek(struct agent_link *link, struct agent_record *record);
void agent_link_consume(struct agent_link *link);
// Shows the ring's records that are still to come, as ring_look_ahead does.
bool agent_link_look_ahead(const struct agent_link *link, struct ring_look *look,
                           struct agent_record *record);

// Each gives the time past which no record of any source should be handled yet: because news of a
// library may still come, or of code that may be running already, or because a record is half
// written and hides those behind it.
uint64_t agent_link_complete_until(struct agent_link *link, uint64_t now);
uint64_t agent_link_compiling_since(const struct agent_link *link, uint64_t now);
uint64_t agent_link_stalled_at(const struct agent_link *link, uint64_t now);

// Whether the agent, which lists the mappings, has yet to look at them as they are at `time`.
bool agent_link_is_behind(const struct agent_link *link, uint64_t time);
void agent_link_request_look(struct agent_link *link);

void agent_link_request_timer(struct agent_link *link, uint32_t thread);
void agent_link_request_all_timers(struct agent_link *link);
void agent_link_request_mappings(struct agent_link *link);
// Sends a command with a file, and closes that. False if it is OS_NO_FILE.
bool agent_link_hand_over(struct agent_link *link, enum record_type type, struct span payload,
                          os_file file);
