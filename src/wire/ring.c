// Free space is all zeros, so a record's type reads as unfinished until its writer commits it.
// A record never wraps: the space before the end is given to padding.
#include "wire/ring.h"

enum {
    RECORD_ALIGNMENT = 8 // padding needs only a size and a type
};

static const struct {
    uint64_t offset, size; // the size is a power of two
} lanes[LANE_COUNT] = {{RING_DATA_OFFSET, RING_SHORT_LANE_SIZE},
                       {RING_DATA_OFFSET + RING_SHORT_LANE_SIZE, WIRE_RING_SIZE}};

static uint64_t place_in(enum ring_lane lane, uint64_t position)
{
    return position & (lanes[lane].size - 1);
}

static struct wire_header *record_at(const struct ring *ring, enum ring_lane lane,
                                     uint64_t position)
{
    return (void *)(ring->memory.data + lanes[lane].offset + place_in(lane, position));
}

static uint64_t room_before_end(enum ring_lane lane, uint64_t position)
{
    return lanes[lane].size - place_in(lane, position);
}

static uint64_t lane_used(const struct ring *ring, enum ring_lane lane)
{
    uint64_t consumed = atomic_load(&ring->control->consumed[lane]);
    return atomic_load(&ring->control->reserved[lane]) - consumed;
}

bool ring_init(struct ring *ring, os_file file)
{
    *ring = (struct ring){0};
    if (shared_memory_init(&ring->memory, file) && ring->memory.size == RING_FILE_SIZE) {
        ring->control = (void *)ring->memory.data;
        return true;
    }
    ring_deinit(ring);
    return false;
}

void ring_deinit(struct ring *ring)
{
    shared_memory_deinit(&ring->memory);
    *ring = (struct ring){0};
}

static struct wire_header *reserve_in(const struct ring *ring, enum ring_lane lane, size_t size,
                                      uint64_t limit)
{
    struct ring_control *control = ring->control;
    uint64_t space = align_up(size, RECORD_ALIGNMENT);
    uint64_t position, padding;
    do {
        uint64_t consumed = atomic_load(&control->consumed[lane]);
        position = atomic_load(&control->reserved[lane]);
        padding = space > room_before_end(lane, position) ? room_before_end(lane, position) : 0;
        if (position + padding + space - consumed > limit)
            return NULL;
    } while (!atomic_compare_exchange_weak(&control->reserved[lane], &position,
                                           position + padding + space));
    if (padding) {
        record_at(ring, lane, position)->size = (uint32_t)padding;
        ring_commit(record_at(ring, lane, position), RECORD_PADDING);
    }
    struct wire_header *record = record_at(ring, lane, position + padding);
    record->size = (uint32_t)size;
    return record;
}

struct wire_header *ring_reserve(const struct ring *ring, size_t size, bool is_sample)
{
    struct wire_header *record = lane_used(ring, LANE_LONG)
                                     ? NULL
                                     : reserve_in(ring, LANE_SHORT, size, RING_SHORT_LANE_SIZE);
    if (!record)
        record =
            reserve_in(ring, LANE_LONG, size, is_sample ? WIRE_RING_SIZE / 4 * 3 : WIRE_RING_SIZE);
    if (!record)
        atomic_fetch_add(
            is_sample ? &ring->control->dropped_samples : &ring->control->dropped_events, 1);
    return record;
}

void ring_commit(struct wire_header *record, enum record_type type)
{
    __atomic_store_n(&record->type, type, __ATOMIC_RELEASE);
}

void ring_tally(const struct ring *ring, enum stack_event kind, struct span description,
                uint64_t weight)
{
    uint64_t key = kind + 1;
    for (size_t i = 0; i < description.size; i++)
        key = (key ^ description.data[i]) * UINT64_C(0x100000001b3) + 1; // after FNV-1a
    for (size_t i = 0; i < RING_TALLIES; i++) {
        struct ring_tally *tally = &ring->control->tallies[(key + i) % RING_TALLIES];
        uint64_t owner = 0;
        if (atomic_compare_exchange_strong(&tally->key, &owner, key)) {
            tally->kind = (uint8_t)kind;
            tally->description_size = (uint8_t)min_u64(description.size, sizeof tally->description);
            memcpy(tally->description, description.data, tally->description_size);
            tally->is_described = true;
        } else if (owner != key) {
            continue;
        }
        tally->weight += weight;
        ring->control->has_tallies = true;
        return;
    }
    ring->control->dropped_events++;
}

uint64_t ring_used(const struct ring *ring)
{
    return lane_used(ring, LANE_SHORT) + lane_used(ring, LANE_LONG);
}

bool ring_is_filling(const struct ring *ring)
{
    return ring_used(ring) > WIRE_RING_SIZE / 4;
}

bool ring_should_wake_reader(const struct ring *ring)
{
    return ring_used(ring) > RING_SHORT_LANE_SIZE / 2 &&
           !atomic_exchange(&ring->control->reader_woken, true);
}

// The record that lies `offset` bytes after the next one's start. Its size is 0 if that is not
// known yet or is impossible. Returns false when none has been reserved there.
static bool find_waiting(const struct ring *ring, enum ring_lane lane, uint64_t offset,
                         uint32_t *type, struct span *record)
{
    uint64_t position = ring->read_position[lane] + offset;
    uint64_t waiting = atomic_load(&ring->control->reserved[lane]) - ring->read_position[lane];
    if (waiting <= offset || waiting > lanes[lane].size)
        return false;
    const struct wire_header *header = record_at(ring, lane, position);
    *type = __atomic_load_n(&header->type, __ATOMIC_ACQUIRE);
    *record = span_of(header, header->size);
    if (record->size > min_u64(waiting - offset, room_before_end(lane, position)))
        record->size = 0;
    return true;
}

static bool has_content(uint32_t type, struct span record)
{
    return type > RECORD_PADDING && record.size >= sizeof(struct wire_header);
}

static enum ring_state peek_in(struct ring *ring, enum ring_lane lane, bool writers_dead,
                               struct span *record)
{
    for (uint32_t type; find_waiting(ring, lane, 0, &type, record); ring_consume(ring, *record)) {
        if (type == RECORD_UNFINISHED && !writers_dead)
            return RING_BUSY;
        if (record->size == 0)
            break;
        if (has_content(type, *record))
            return RING_READY;
    }
    return RING_EMPTY;
}

bool ring_look_ahead(const struct ring *ring, struct ring_look *look, struct span *record)
{
    uint32_t type;
    for (enum ring_lane lane = 0; lane < LANE_COUNT; lane++) {
        while (find_waiting(ring, lane, look->offset[lane], &type, record) && record->size) {
            look->offset[lane] += align_up(record->size, RECORD_ALIGNMENT);
            if (has_content(type, *record))
                return true;
        }
    }
    return false;
}

enum ring_state ring_peek(struct ring *ring, bool writers_dead, struct span *record)
{
    if (!ring->control)
        return RING_EMPTY;
    // In this order, whatever came before an overflow is seen along with it.
    bool has_overflowed =
        atomic_load(&ring->control->reserved[LANE_LONG]) != ring->read_position[LANE_LONG];
    enum ring_state state = peek_in(ring, LANE_SHORT, writers_dead, record);
    return state == RING_EMPTY && has_overflowed ? peek_in(ring, LANE_LONG, writers_dead, record)
                                                 : state;
}

void ring_consume(struct ring *ring, struct span record)
{
    enum ring_lane lane =
        record.data < ring->memory.data + lanes[LANE_LONG].offset ? LANE_SHORT : LANE_LONG;
    uint64_t space = align_up(record.size, RECORD_ALIGNMENT),
             *position = &ring->read_position[lane];
    memset(record_at(ring, lane, *position), 0, space);
    *position += space;
    atomic_store_explicit(&ring->control->consumed[lane], *position, memory_order_release);
    atomic_store_explicit(&ring->control->reader_woken, false, memory_order_relaxed);
}
