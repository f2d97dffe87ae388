#include "agent/sampler/signal_safe/outbox.h"

#include "os/clock.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    PATIENCE_NAPS = 3000 // of a millisecond
};

struct outbox outbox;

// The ring and channel stay while any thread is between these two.
static bool enter(void)
{
    outbox.users++;
    if (outbox.open)
        return true;
    outbox.users--;
    return false;
}

static void leave(void)
{
    outbox.users--;
}

void outbox_close(void)
{
    outbox.open = false;
    while (outbox.users)
        guest_sleep(1);
    ring_deinit(&outbox.ring);
    channel_deinit(&outbox.channel);
}

void outbox_be_patient(bool is_patient)
{
    outbox.patient_thread = is_patient ? guest_thread_id() : 0;
}

bool outbox_is_patient(void)
{
    return outbox.patient_thread;
}

// Waits a little, if this thread may. No command matters while the agent is listing anything.
static bool linger(unsigned naps_so_far)
{
    if (!outbox.patient_thread || outbox.patient_thread != guest_thread_id())
        return false;
    struct wire_header storage;
    struct channel_message ignored;
    if (naps_so_far < PATIENCE_NAPS &&
        channel_receive(&outbox.channel, 1, &storage, sizeof storage, &ignored) != CHANNEL_CLOSED)
        return true;
    outbox.patient_thread = 0;
    return false;
}

struct wire_header outbox_header(enum record_type type, size_t size)
{
    return (struct wire_header){(uint32_t)size, type, clock_now(), guest_remembered_thread_id()};
}

bool outbox_send(struct span record, os_file attachment)
{
    if (!enter())
        return false;
    bool sent;
    for (unsigned naps = 0;
         !(sent = channel_send(&outbox.channel, record, attachment)) && linger(naps); naps++) {
    }
    leave();
    return sent;
}

bool outbox_recorder_listens(void)
{
    struct wire_header wake = {sizeof wake, RECORD_WAKE};
    return outbox_send(span_of(&wake, sizeof wake), OS_NO_FILE);
}

static void commit(struct wire_header *record, const struct wire_header *header)
{
    record->time = header->time;
    record->thread = header->thread;
    ring_commit(record, header->type);
    if (ring_should_wake_reader(&outbox.ring))
        outbox_recorder_listens();
}

bool outbox_has_room(size_t size, size_t limit)
{
    if (!enter())
        return false;
    bool has_room = ring_used(&outbox.ring) + size <= limit;
    leave();
    return has_room;
}

static void note_loss(struct ring_losses *losses, uint64_t time)
{
    atomic_compare_exchange_strong(&losses->first, &(uint64_t){0}, time);
    losses->last = time;
}

void outbox_post_with(struct span record, struct span more)
{
    if (!enter())
        return;
    for (unsigned naps = 0; ring_used(&outbox.ring) > WIRE_RING_SIZE / 2 && linger(naps); naps++) {
    }
    struct wire_header header, *room = ring_reserve(&outbox.ring, record.size + more.size, false);
    memcpy(&header, record.data, sizeof header);
    if (room) {
        memcpy(room + 1, record.data + sizeof header, record.size - sizeof header);
        if (more.size)
            memcpy((uint8_t *)room + record.size, more.data, more.size);
        commit(room, &header);
    } else if (header.type == RECORD_CODE_UNLOADED) {
        note_loss(&outbox.ring.control->lost_code_unloads, header.time);
    } else if (header.type == RECORD_MODULE_UNLOADED) {
        note_loss(&outbox.ring.control->lost_module_unloads, header.time);
    }
    leave();
}

void outbox_post(struct span record)
{
    outbox_post_with(record, (struct span){0});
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
    if (!enter())
        return;
    struct wire_header *room = ring_reserve(&outbox.ring, size, true);
    if (room) {
        struct wire_sample *sample = (void *)(room + 1);
        sample->registers = interruption->registers;
        sample->cpu_time = interruption->cpu_time;
        sample->dropped_before = outbox.ring.control->dropped_samples;
        memcpy(sample->thread_name, interruption->thread_name, sizeof sample->thread_name);
        sample->stack_size = peek_memory(interruption->thread, sp, wanted, sample + 1);
        commit(room, &header);
    }
    leave();
}

void outbox_tally(enum stack_event kind, struct span description, uint64_t weight)
{
    if (!enter())
        return;
    ring_tally(&outbox.ring, kind, description, weight);
    leave();
}

void outbox_count_dropped_event(void)
{
    if (!enter())
        return;
    atomic_fetch_add(&outbox.ring.control->dropped_events, 1);
    leave();
}

void outbox_note_all_timers(void)
{
    if (!enter())
        return;
    outbox.ring.control->has_all_timers = true;
    leave();
}

void outbox_note_wall_interval(uint64_t interval)
{
    if (!enter())
        return;
    outbox.ring.control->wall_interval = interval;
    leave();
}

void outbox_note_compilation(size_t place, uint64_t since)
{
    if (!enter())
        return;
    outbox.ring.control->compiling_since[place] = since;
    leave();
}

uint64_t outbox_note_mappings_known(uint64_t until)
{
    if (!enter())
        return 0;
    uint64_t known = max_u64(outbox.ring.control->mappings_known_until, until);
    outbox.ring.control->mappings_known_until = known;
    leave();
    return known;
}
