#include "recorder/agent_link.h"

#include "base/table.h"

// How long records wait for an agent's thread that the scheduler has set aside.
#define PATIENCE_WITH_WRITER (60 * MILLISECOND)
#define PATIENCE_WITH_COMPILER (100 * MILLISECOND)
#define PATIENCE_WITH_MAPPINGS SECOND

enum {
    MANY_MESSAGES = 32 // each may hold an open file
};

struct queued_message {
    uint64_t time;
    uint8_t *bytes;
    size_t size;
    os_file attachment;
};

struct agent_link *agent_link_new(const struct channel *channel)
{
    struct agent_link *link = xcalloc(1, sizeof *link);
    link->channel = *channel;
    thread_ids_init(&link->thread_ids, channel->peer_pid);
    return link;
}

static void drop_first_message(struct agent_link *link)
{
    os_file_close(link->queue[0].attachment);
    free(link->queue[0].bytes);
    arrdel(link->queue, 0);
}

void agent_link_free(struct agent_link *link)
{
    while (arrlenu(link->queue))
        drop_first_message(link);
    arrfree(link->queue);
    thread_ids_deinit(&link->thread_ids);
    ring_deinit(&link->ring);
    channel_deinit(&link->channel);
    free(link);
}

static struct agent_record parse(struct span bytes, os_file attachment)
{
    struct agent_record record = {.body = cursor_of(bytes), .attachment = attachment};
    cursor_copy(&record.body, sizeof record.header, &record.header);
    return record;
}

// Returns whether the recorder should come at once.
static bool enqueue(struct agent_link *link, const struct channel_message *message)
{
    struct wire_header header = parse(message->bytes, OS_NO_FILE).header;
    if (header.type == RECORD_WAKE) {
        os_file_close(message->attachment);
        return true;
    }
    if (header.type == RECORD_HELLO && !link->ring.control)
        ring_init(&link->ring, message->attachment);
    struct queued_message queued = {header.time, xrealloc(NULL, message->bytes.size),
                                    message->bytes.size, message->attachment};
    memcpy(queued.bytes, message->bytes.data, queued.size);
    size_t place = arrlenu(link->queue);
    arrput(link->queue, queued);
    for (; place > 0 && link->queue[place - 1].time > queued.time; place--)
        link->queue[place] = link->queue[place - 1];
    link->queue[place] = queued;
    return arrlenu(link->queue) >= MANY_MESSAGES;
}

bool agent_link_receive(struct agent_link *link)
{
    static uint8_t storage[CHANNEL_MAX_MESSAGE];
    struct channel_message message;
    enum channel_result result;
    bool is_urgent = false;
    while ((result = channel_receive(&link->channel, 0, storage, sizeof storage, &message)) ==
           CHANNEL_MESSAGE)
        is_urgent |= enqueue(link, &message);
    link->closed = result == CHANNEL_CLOSED;
    return is_urgent || link->closed;
}

bool agent_link_peek(struct agent_link *link, struct agent_record *record)
{
    link->ring_state = ring_peek(&link->ring, link->closed, &link->ring_record);
    bool in_ring = link->ring_state == RING_READY;
    if (in_ring)
        *record = parse(link->ring_record, OS_NO_FILE);
    const struct queued_message *message = arrlenu(link->queue) ? link->queue : NULL;
    if (!message || (in_ring && record->header.time < message->time))
        return in_ring;
    link->ring_record = (struct span){0};
    *record = parse(span_of(message->bytes, message->size), message->attachment);
    return true;
}

void agent_link_consume(struct agent_link *link)
{
    if (!link->ring_record.size) {
        drop_first_message(link);
        return;
    }
    link->last_ring_time = parse(link->ring_record, OS_NO_FILE).header.time;
    ring_consume(&link->ring, link->ring_record);
}

bool agent_link_look_ahead(const struct agent_link *link, struct ring_look *look,
                           struct agent_record *record)
{
    struct span bytes;
    if (!ring_look_ahead(&link->ring, look, &bytes))
        return false;
    *record = parse(bytes, OS_NO_FILE);
    return true;
}

static bool can_be_waited_for(const struct agent_link *link)
{
    return !link->closed && link->ring.control && !ring_is_filling(&link->ring);
}

static uint64_t mappings_known_until(const struct agent_link *link)
{
    return link->ring.control ? link->ring.control->mappings_known_until : 0;
}

uint64_t agent_link_complete_until(struct agent_link *link, uint64_t now)
{
    uint64_t known = mappings_known_until(link);
    link->mappings_known_until = known;
    return known && can_be_waited_for(link)
               ? min_u64(now, max_u64(known, now - PATIENCE_WITH_MAPPINGS))
               : now;
}

bool agent_link_is_behind(const struct agent_link *link, uint64_t time)
{
    uint64_t known = mappings_known_until(link);
    return !link->closed && known && known < time;
}

uint64_t agent_link_compiling_since(const struct agent_link *link, uint64_t now)
{
    if (!can_be_waited_for(link))
        return now;
    uint64_t earliest = now;
    for (size_t i = 0; i < RING_COMPILATIONS; i++) {
        uint64_t since = link->ring.control->compiling_since[i];
        if (since && since + LONGEST_COMPILATION > now)
            earliest = min_u64(earliest, since);
    }
    return max_u64(earliest, now - PATIENCE_WITH_COMPILER);
}

uint64_t agent_link_stalled_at(const struct agent_link *link, uint64_t now)
{
    return link->ring_state == RING_BUSY ? max_u64(link->last_ring_time, now - PATIENCE_WITH_WRITER)
                                         : UINT64_MAX;
}

bool agent_link_hand_over(struct agent_link *link, enum record_type type, struct span payload,
                          os_file file)
{
    struct wire_header header = {(uint32_t)(sizeof header + payload.size), type};
    struct buffer command AUTO_BUFFER = {0};
    buffer_append(&command, &header, sizeof header);
    buffer_append(&command, payload.data, payload.size);
    bool sent = file != OS_NO_FILE && channel_send(&link->channel, buffer_span(&command), file);
    os_file_close(file);
    return sent;
}

static bool request(struct agent_link *link, enum record_type type, uint32_t thread)
{
    struct wire_header header = {sizeof header, type, .thread = thread};
    return channel_send(&link->channel, span_of(&header, sizeof header), OS_NO_FILE);
}

void agent_link_request_mappings(struct agent_link *link)
{
    request(link, RECORD_LIST_MAPPINGS, 0);
}

void agent_link_request_look(struct agent_link *link)
{
    request(link, RECORD_CHECK_MAPPINGS, 0);
}

void agent_link_request_timer(struct agent_link *link, uint32_t thread)
{
    request(link, RECORD_TIME_THREAD, thread_ids_inner(&link->thread_ids, thread));
}

void agent_link_request_all_timers(struct agent_link *link)
{
    if (!link->was_asked_for_timers)
        link->was_asked_for_timers = request(link, RECORD_TIME_ALL_THREADS, 0);
}
