#include "agent/sampler/sampler.h"

#include "os/clock.h"
#include "os/guest.h"
#include "os/thread.h"

static _Atomic bool invalidated;

void mappings_invalidate(void)
{
    invalidated = true;
}

static void add_mapping(void *packet, const char *path, uint64_t start, uint64_t size,
                        uint64_t offset)
{
    struct wire_mapping mapping = {start, size, offset};
    packet_add_value(packet, mapping);
    packet_add_part(packet, span_of(path, strlen(path) + 1));
}

void report_mappings_if_changed(void)
{
    static struct thread_lock lock;
    static uint64_t reported_changes;
    // Outside our lock, since this takes the loader's.
    uint64_t now = clock_now(), changes = guest_library_changes();
    thread_lock(&lock);
    if (atomic_exchange(&invalidated, false) || changes > reported_changes) {
        reported_changes = changes;
        struct packet packet CLEANUP(packet_deinit);
        packet_init(&packet, RECORD_MAPPINGS);
        // The new code may have been running since the last look.
        uint64_t known_until = outbox_note_mappings_known(0);
        if (known_until)
            ((struct wire_header *)packet.data)->time = known_until;
        guest_each_mapping(add_mapping, &packet);
        packet_send(&packet, OS_NO_FILE);
    }
    if (sampler_has(SAMPLER_USE_TIMERS))
        outbox_note_mappings_known(now);
    thread_unlock(&lock);
}
