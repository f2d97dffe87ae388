// The queue of records from an agent's threads to the recorder, in shared memory. A writer never
// waits or locks, so it may be a signal handler: when there is no room, it drops and counts.
//
// Each page costs both sides a fault and the program its memory, so records go round a short lane
// while the reader keeps up. Once they overflow into the long one, they stay there until it is
// empty, which keeps them in order.
#pragma once

#include "base/span.h"
#include "os/shared_memory.h"
#include "wire/records.h"
#include <stdatomic.h>

enum {
    RING_TALLIES = 255,
    RING_COMPILATIONS = 128,
    RING_DATA_OFFSET = 1 << 17,
    RING_SHORT_LANE_SIZE = WIRE_RING_SIZE / 4,
    RING_FILE_SIZE = RING_DATA_OFFSET + RING_SHORT_LANE_SIZE + WIRE_RING_SIZE
};

enum ring_lane {
    LANE_SHORT,
    LANE_LONG,
    LANE_COUNT
};

// The total of the events of one kind and type that found no room. The reader takes it away.
struct ring_tally {
    _Atomic uint64_t key, weight;
    _Atomic bool is_described;
    uint8_t kind, description_size;
    uint8_t description[237];
};

// When news of an unloading found no room. Both are 0 if it never has.
struct ring_losses {
    _Atomic uint64_t first, last;
};

struct ring_control {
    _Alignas(64) _Atomic uint64_t reserved[LANE_COUNT]; // both count bytes since the start
    _Alignas(64) _Atomic uint64_t consumed[LANE_COUNT];
    _Atomic uint64_t dropped_samples, dropped_events;
    // The recorder has been sent all that was mapped before this time; 0 if it is not being told.
    _Atomic uint64_t mappings_known_until;
    _Atomic uint64_t wall_interval; // between the agent's looks at its threads, of late
    struct ring_losses lost_code_unloads, lost_module_unloads;
    _Atomic bool reader_woken;
    _Atomic bool has_tallies;
    _Atomic bool has_all_timers; // the answer to RECORD_TIME_ALL_THREADS
    // When each compilation began whose code has not been posted yet; else 0.
    _Alignas(64) _Atomic uint64_t compiling_since[RING_COMPILATIONS];
    struct ring_tally tallies[RING_TALLIES];
};

_Static_assert(sizeof(struct ring_control) <= RING_DATA_OFFSET, "the data follows the control");

struct ring {
    struct shared_memory memory;
    struct ring_control *control;
    uint64_t
        read_position[LANE_COUNT]; // the reader's own copy, which the program cannot scribble on
};

// Maps a memory file of RING_FILE_SIZE bytes. The caller still owns `file`.
bool ring_init(struct ring *ring, os_file file);
void ring_deinit(struct ring *ring);

// Room for a record of `size` bytes, header included, or NULL. Samples leave the last quarter of
// the ring to events, since one lost event can cost the names of many samples.
struct wire_header *ring_reserve(const struct ring *ring, size_t size, bool is_sample);
void ring_commit(struct wire_header *record, enum record_type type);
void ring_tally(const struct ring *ring, enum stack_event kind, struct span description,
                uint64_t weight);
uint64_t ring_used(const struct ring *ring);
// True for one writer each time the ring has grown full enough that the reader should come.
bool ring_should_wake_reader(const struct ring *ring);

enum ring_state {
    RING_EMPTY,
    RING_READY,
    RING_BUSY // the next record is still being written
};

// Shows the next record, which stays until ring_consume. When the writers are dead, records that
// they left unfinished are passed over.
enum ring_state ring_peek(struct ring *ring, bool writers_dead, struct span *record);
void ring_consume(struct ring *ring, struct span record);
// Shows the finished records that are waiting, one at each call. `look` starts as zeros.
struct ring_look {
    uint64_t offset[LANE_COUNT];
};

bool ring_look_ahead(const struct ring *ring, struct ring_look *look, struct span *record);
bool ring_is_filling(const struct ring *ring);
