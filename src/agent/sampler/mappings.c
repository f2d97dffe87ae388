// Tells the recorder what native code is mapped, when the kernel does not.
#include "agent/sampler/sampler.h"

#include "formats/pe.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/peek.h"
#include "os/thread.h"

enum {
    IMAGE_ALIGNMENT = 1 << 16,
    FURTHEST_HEADERS = 1 << 28, // from an image's code
    HEADERS_SIZE = 1024
};

static _Atomic bool invalidated, has_bundled_composite;

void mappings_note_composite(bool is_bundled)
{
    bool is_first = is_bundled && !atomic_exchange(&has_bundled_composite, true);
    invalidated = true;
    // If it was compressed it has no file, so not even the kernel's news would lead to it.
    if (is_first && sampler.is_ready)
        report_mappings_if_changed();
}

static void add_mapping(void *packet, const char *path, uint64_t start, uint64_t size,
                        uint64_t offset)
{
    struct wire_mapping mapping = {start, size, offset};
    packet_add_value(packet, mapping);
    packet_add_part(packet, span_of(path, strlen(path) + 1));
}

static void add_if_composite(void *packet, const char *path, uint64_t start, uint64_t size,
                             uint64_t offset)
{
    (void)size, (void)offset;
    uint8_t headers[HEADERS_SIZE];
    struct pe_image image;
    for (uint64_t base = start - start % IMAGE_ALIGNMENT;
         start - base < FURTHEST_HEADERS &&
         peek_memory(guest_thread_id(), base, sizeof headers, headers) == sizeof headers;
         base -= IMAGE_ALIGNMENT) {
        if (!pe_init(&image, span_of(headers, sizeof headers), PE_MAPPED, NULL))
            continue;
        if (image.directories[PE_EXPORTS].size) // an ordinary assembly has none
            add_mapping(packet, path, base, image.size_of_image, image.timestamp);
        return;
    }
}

static void send_as(struct packet *packet, enum record_type type, uint64_t time)
{
    struct wire_header *header = (void *)packet->data;
    header->type = type;
    header->time = time;
    packet_send(packet, OS_NO_FILE);
}

struct library_list {
    struct packet packet;
    size_t count, permanent_count;
};

// The agent and the runtime's libraries are never unloaded, so what is before them is older still.
static void add_library(void *context, const char *path, uint64_t start, uint64_t size,
                        uint64_t offset)
{
    struct library_list *list = context;
    add_mapping(&list->packet, "", start, size, offset);
    list->count++;
    if ((uintptr_t)&sampler - start < size || strstr(path, "clrjit.") ||
        strstr(path, "/libSystem."))
        list->permanent_count = list->count;
}

// Sends the libraries that are there, but for the newest that could be unloaded: one for each load
// since `*before`, or all of them if that is NULL.
static void send_older_libraries(enum record_type type, uint64_t time,
                                 const struct library_changes *before)
{
    struct library_list list = {0};
    packet_init(&list.packet, type);
    guest_each_library(add_library, &list);
    uint64_t loads = before ? guest_library_changes().loads - before->loads : UINT64_MAX;
    if (list.count && !list.packet.failed) {
        size_t entry_size = (list.packet.size - sizeof(struct wire_header)) / list.count;
        list.packet.size -= min_u64(loads, list.count - list.permanent_count) * entry_size;
        send_as(&list.packet, type, time);
    }
    packet_deinit(&list.packet);
}

// The changes since the last look came at unknown moments. A new library counts from that look, and
// an unloaded one until this. If there are both, either may have held an address in between.
// Returns the time up to which the recorder has been told.
static uint64_t send_list(uint64_t now, struct library_changes before, bool may_have_more)
{
    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_MAPPINGS);
    guest_each_mapping(add_mapping, &packet);
    if (has_bundled_composite)
        guest_each_unnamed_code(add_if_composite, &packet);
    uint64_t last_look = outbox_note_mappings_known(0), listed = clock_now();
    struct library_changes after = guest_library_changes();
    if (!last_look || after.unloads == before.unloads) {
        send_as(&packet, RECORD_MAPPINGS, last_look ? last_look : now);
        return now;
    }
    if (may_have_more || after.loads != before.loads)
        send_as(&packet, RECORD_MAPPINGS_IN_FLUX, last_look);
    // A library that is in both listings may have been away, with another in its place. But it has
    // then moved towards the end of the loader's list.
    if (after.loads != before.loads && after.unloads - before.unloads > 1)
        send_older_libraries(RECORD_LIBRARIES_STAYED, last_look, &before);
    send_as(&packet, RECORD_MAPPINGS, listed);
    return listed;
}

void report_mappings_if_changed(void)
{
    static struct thread_lock lock;
    static struct library_changes reported;
    thread_lock(&lock);
    uint64_t now = clock_now();
    struct library_changes changes = guest_library_changes();
    bool was_invalidated = atomic_exchange(&invalidated, false);
    if (was_invalidated || changes.loads != reported.loads || changes.unloads != reported.unloads) {
        now = send_list(now, reported, was_invalidated);
        send_older_libraries(RECORD_LASTING_LIBRARIES, now, NULL);
    }
    reported = changes;
    if (sampler_has(SAMPLER_USE_TIMERS))
        outbox_note_mappings_known(now);
    thread_unlock(&lock);
}

void report_mappings(void)
{
    invalidated = true;
    report_mappings_if_changed();
}
