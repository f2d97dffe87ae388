// Free space is all zeros, so a record's type reads as unfinished until its writer commits it.
// A record never wraps: the space before the end is given to padding.
#include "wire/ring.h"

enum {
    RECORD_ALIGNMENT = 8 // padding needs only a size and a type
};

static struct wire_header *record_at(const struct ring *ring, uint64_t position)
{
    return (void *)(ring->memory.data + RING_DATA_OFFSET + position % WIRE_RING_SIZE);
}

static uint64_t room_before_end(uint64_t position)
{
    return WIRE_RING_SIZE - position % WIRE_RING_SIZE;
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

struct wire_header *ring_reserve(const struct ring *ring, size_t size, bool is_sample)
{
    struct ring_control *control = ring->control;
    uint64_t limit = is_sample ? WIRE_RING_SIZE / 4 * 3 : WIRE_RING_SIZE;
    uint64_t space = align_up(size, RECORD_ALIGNMENT);
    uint64_t position, padding;
    do {
        uint64_t consumed = atomic_load(&control->consumed);
        position = atomic_load(&control->reserved);
        padding = space > room_before_end(position) ? room_before_end(position) : 0;
        if (position + padding + space - consumed > limit) {
            atomic_fetch_add(is_sample ? &control->dropped_samples : &control->dropped_events, 1);
            return NULL;
        }
    } while (
        !atomic_compare_exchange_weak(&control->reserved, &position, position + padding + space));
    if (padding) {
        record_at(ring, position)->size = (uint32_t)padding;
        ring_commit(record_at(ring, position), RECORD_PADDING);
    }
    struct wire_header *record = record_at(ring, position + padding);
    record->size = (uint32_t)size;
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
    uint64_t consumed = atomic_load(&ring->control->consumed);
    return atomic_load(&ring->control->reserved) - consumed;
}

bool ring_is_filling(const struct ring *ring)
{
    return ring_used(ring) > WIRE_RING_SIZE / 4;
}

bool ring_should_wake_reader(const struct ring *ring)
{
    return ring_is_filling(ring) && !atomic_exchange(&ring->control->reader_woken, true);
}

enum ring_state ring_peek(struct ring *ring, bool writers_dead, struct span *record)
{
    while (ring->control) {
        uint64_t waiting = atomic_load(&ring->control->reserved) - ring->read_position;
        if (waiting == 0 || waiting > WIRE_RING_SIZE)
            break;
        const struct wire_header *header = record_at(ring, ring->read_position);
        uint32_t type = __atomic_load_n(&header->type, __ATOMIC_ACQUIRE);
        if (type == RECORD_UNFINISHED && !writers_dead)
            return RING_BUSY;
        *record = span_of(header, header->size);
        if (record->size == 0 ||
            record->size > min_u64(waiting, room_before_end(ring->read_position)))
            break;
        if (type > RECORD_PADDING && record->size >= sizeof *header)
            return RING_READY;
        ring_consume(ring, *record);
    }
    return RING_EMPTY;
}

void ring_consume(struct ring *ring, struct span record)
{
    uint64_t space = align_up(record.size, RECORD_ALIGNMENT);
    memset(record_at(ring, ring->read_position), 0, space);
    ring->read_position += space;
    atomic_store_explicit(&ring->control->consumed, ring->read_position, memory_order_release);
    atomic_store_explicit(&ring->control->reader_woken, false, memory_order_relaxed);
}
