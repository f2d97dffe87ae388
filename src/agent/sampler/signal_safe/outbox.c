#include "agent/sampler/signal_safe/outbox.h"

#include "os/clock.h"
#include "os/guest.h"
#include "os/peek.h"

struct outbox outbox;

struct wire_header outbox_header(enum record_type type, size_t size)
{
    return (struct wire_header){(uint32_t)size, type, clock_now(), guest_thread_id()};
}

static void commit(struct wire_header *record, const struct wire_header *header)
{
    record->time = header->time;
    record->thread = header->thread;
    ring_commit(record, header->type);
    if (ring_should_wake_reader(&outbox.ring)) {
        struct wire_header wake = {sizeof wake, RECORD_WAKE};
        channel_send(&outbox.channel, span_of(&wake, sizeof wake), OS_NO_FILE);
    }
}

void outbox_post(struct span record)
{
    struct wire_header header;
    struct wire_header *room =
        outbox_is_open() ? ring_reserve(&outbox.ring, record.size, false) : NULL;
    if (!room)
        return;
    memcpy(&header, record.data, sizeof header);
    memcpy(room + 1, record.data + sizeof header, record.size - sizeof header);
    commit(room, &header);
}

void outbox_post_subject(enum record_type type, uint64_t id, uint64_t value)
{
    if (!outbox_is_open())
        return;
    KEEP_ERRNO;
    struct {
        struct wire_header header;
        struct wire_subject subject;
    } record = {outbox_header(type, sizeof record), {id, value}};
    outbox_post(span_of(&record, sizeof record));
}

void outbox_post_sample(const struct interruption *interruption)
{
    uint64_t sp = interruption->registers.sp;
    size_t wanted = min_u64(interruption->stack_end - sp, WIRE_MAX_STACK);
    struct wire_header header = {0, RECORD_SAMPLE, clock_now(), interruption->thread};
    size_t size = sizeof header + sizeof(struct wire_sample) + wanted;
    struct wire_header *room = outbox_is_open() ? ring_reserve(&outbox.ring, size, true) : NULL;
    if (!room)
        return;
    struct wire_sample *sample = (void *)(room + 1);
    sample->registers = interruption->registers;
    sample->cpu_time = interruption->cpu_time;
    memcpy(sample->thread_name, interruption->thread_name, sizeof sample->thread_name);
    sample->stack_size = peek_memory(interruption->thread, sp, wanted, sample + 1);
    commit(room, &header);
}

void outbox_count_dropped_event(void)
{
    if (outbox_is_open())
        atomic_fetch_add(&outbox.ring.control->dropped_events, 1);
}
