// Reports an allocation, a wait for a lock or an exception, with the stack where it happened.
// As the ring fills, the stack goes as frame pointers alone, and at last only the total is kept.
#include "agent/sampler/sampler.h"

#include "base/cursor.h"
#include "os/clock.h"
#include "os/guest_stack.h"

enum {
    LOWEST_THRESHOLD = 1024,
    LONGEST_CHAIN = 4096
};

// Threads race over this harmlessly: any threshold gives the right total on average.
struct thinning {
    _Atomic uint64_t threshold, kept, since;
};

static uint64_t random_number(uint64_t now)
{
    uint64_t mixed = (now ^ now >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

// An event below the threshold is kept with a chance in proportion to its weight, and then weighs
// as much as the threshold. Returns 0 for one that is left out.
static uint64_t thin(struct thinning *thinning, uint64_t weight)
{
    uint64_t now = clock_now(), threshold = thinning->threshold, since = thinning->since;
    uint64_t seconds = now > since ? (now - since) / SECOND : 0;
    if (seconds || thinning->kept > WIRE_EVENTS_BEFORE_THINNING) {
        if (!seconds)
            threshold = max_u64(threshold * 2, LOWEST_THRESHOLD);
        else if (thinning->kept < WIRE_EVENTS_BEFORE_THINNING / 4 || seconds > 1)
            threshold = seconds > 1 ? 0 : threshold / 2;
        thinning->threshold = threshold;
        thinning->kept = 0;
        thinning->since = now;
    }
    if (weight < threshold && random_number(now) % threshold >= weight)
        return 0;
    // The first rise must reach the weights at hand, or it would take many.
    if (++thinning->kept == WIRE_EVENTS_BEFORE_THINNING && threshold < LOWEST_THRESHOLD)
        thinning->threshold = weight;
    return max_u64(weight, threshold);
}

static void add_chain(struct packet *packet, struct span stack, uint64_t fp)
{
    for (size_t count = 0; count < LONGEST_CHAIN; count++) {
        struct cursor link = cursor_at(stack, fp - (uintptr_t)stack.data);
        uint64_t next = cursor_u64(&link), address = cursor_u64(&link);
        if (link.failed)
            return;
        packet_add_value(packet, address);
        if (next <= fp)
            return;
        fp = next;
    }
}

// `packet` ends with the type's part, of `type_size` bytes.
static void post_with_stack(struct packet *packet, const struct wire_event *event, size_t type_size)
{
    uint64_t sp = event->registers.sp, end = guest_own_stack_end(sp);
    struct span stack = span_of((const void *)(uintptr_t)sp, end ? end - sp : 0);
    size_t type_start = packet->size - type_size, chain = packet_begin_part(packet);
    bool is_whole = stack.size <= WIRE_MAX_STACK && outbox_has_room(stack.size, WIRE_RING_SIZE / 2);
    if (!is_whole)
        add_chain(packet, stack, event->registers.fp);
    packet_end_part(packet, chain);
    if (packet->failed)
        outbox_count_dropped_event();
    else if (is_whole || outbox_has_room(packet->size, WIRE_RING_SIZE / 8 * 5))
        outbox_post_with(packet_finish(packet), is_whole ? stack : (struct span){0});
    else
        outbox_tally(event->kind, span_of(packet->data + type_start, type_size), event->weight);
}

static void report(struct wire_event event, clr_id type, struct span type_name)
{
    if (!event.weight)
        return;
    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_EVENT);
    packet_add_value(&packet, event);
    size_t description = packet_begin_part(&packet);
    if (type)
        describe_class(&packet, type);
    packet_add(&packet, type_name.data, type_name.size);
    packet_end_part(&packet, description);
    post_with_stack(&packet, &event, packet.size - description);
}

void report_allocation(clr_id type, uint64_t bytes, const struct registers *at)
{
    static struct thinning thinning;
    report((struct wire_event){*at, thin(&thinning, bytes), STACK_EVENT_ALLOC}, type,
           (struct span){0});
}

void report_lock_wait(uint64_t nanoseconds, const struct registers *at)
{
    static struct thinning thinning;
    report((struct wire_event){*at, thin(&thinning, nanoseconds), STACK_EVENT_LOCK}, 0,
           (struct span){0});
}

void report_exception(struct span type_name, const struct registers *at)
{
    report((struct wire_event){*at, 1, STACK_EVENT_EXCEPTION}, 0, type_name);
}
