#include "views/push/pusher.h"

#include "os/clock.h"
#include "os/file.h"
#include "os/worker.h"
#include "profile/async.h"
#include "profile/recording.h"
#include "views/push/requests.h"
#include "views/push/server.h"
#include <inttypes.h>
#include <stdarg.h>

#define FIRST_PAUSE (500 * MILLISECOND)
#define LONGEST_PAUSE (60 * SECOND)
// By default the server refuses profiles older than this.
#define LONGEST_WAIT (3600 * SECOND)
// How long a request may take to notice that it was cancelled.
#define CANCEL_TIME (1250 * MILLISECOND)

enum {
    STATUS_LIMIT = 1000
};

struct spooled {
    struct buffer recording; // smaller than its requests
    uint64_t expires;
};

struct pusher {
    struct pusher_options options;
    struct push_labels labels;
    struct worker *worker;
    bool started;

    // The sending thread's own.
    struct push_server server;
    uint64_t pause;      // doubles with each failure; 0 after a success
    uint64_t not_before; // what the server asked for with Retry-After
    bool refusal_told[STATUS_LIMIT];

    // Under the worker's lock.
    struct spooled *spool; // stb_ds array, the oldest first
    uint64_t spool_size;
    uint64_t submitted;        // less those found to be empty
    struct push_counts counts; // but for `abandoned`
    uint64_t deadline;         // 0 until pusher_finish
    bool drop_told;            // in this outage
    bool ended;
};

enum delivery {
    DELIVERED,
    EMPTY, // there was nothing to send
    REFUSED,
    UNUSABLE, // too old, or unreadable
    OUT_OF_TIME
};

// Call it without the lock, since standard error may block.
PRINTF_LIKE(2) static void notify(const struct pusher *pusher, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pusher->options.notify(message);
}

static uint64_t read_deadline(struct pusher *pusher)
{
    worker_lock(pusher->worker);
    uint64_t deadline = pusher->deadline;
    worker_unlock(pusher->worker);
    return deadline;
}

static bool is_out_of_time(void *context)
{
    uint64_t deadline = read_deadline(context);
    return deadline && clock_now() >= deadline;
}

// Waits until the next attempt is due. False when that would be after the deadline.
static bool wait_for_turn(struct pusher *pusher)
{
    // A fleet that lost its server together must not come back in step.
    uint64_t now = clock_now();
    uint64_t due = now + pusher->pause - now / 1024 * 1000003 % (pusher->pause / 2 + 1);
    worker_lock(pusher->worker);
    for (;;) {
        if (pusher->deadline)
            due = min_u64(due, now + FIRST_PAUSE);
        due = max_u64(due, pusher->not_before);
        if (clock_now() >= due || (pusher->deadline && due >= pusher->deadline))
            break;
        worker_wait(pusher->worker, due);
    }
    bool in_time = !pusher->deadline || max_u64(due, clock_now()) < pusher->deadline;
    worker_unlock(pusher->worker);
    return in_time;
}

static void note_failure(struct pusher *pusher, const struct push_outcome *outcome)
{
    if (!pusher->pause)
        notify(pusher, "cannot push, so profiles wait: %s",
               is_out_of_time(pusher) ? "the server did not answer in time"
                                      : outcome->reason.message);
    pusher->pause = min_u64(max_u64(pusher->pause * 2, FIRST_PAUSE), LONGEST_PAUSE);
    pusher->not_before = clock_now() + outcome->retry_after;
}

static void note_answer(struct pusher *pusher, const struct push_outcome *outcome)
{
    worker_lock(pusher->worker);
    uint64_t dropped = pusher->counts.dropped;
    pusher->drop_told &= !pusher->pause;
    worker_unlock(pusher->worker);
    if (pusher->pause && outcome->kind == PUSH_ACCEPTED)
        notify(pusher, "pushing again; profiles dropped so far: %" PRIu64, dropped);
    pusher->pause = 0;
    bool *told = &pusher->refusal_told[outcome->status % STATUS_LIMIT];
    if (outcome->kind == PUSH_REFUSED && !*told) {
        notify(pusher, "the server refused a profile with %s", outcome->reason.message);
        *told = true;
    }
}

static enum delivery deliver_request(struct pusher *pusher, struct span request, uint64_t expires)
{
    while (wait_for_turn(pusher)) {
        if (clock_now() >= expires)
            return UNUSABLE;
        bool is_last_flush = read_deadline(pusher);
        struct push_outcome outcome =
            push_server_send(&pusher->server, request, is_out_of_time, pusher);
        if (outcome.kind == PUSH_ACCEPTED || outcome.kind == PUSH_REFUSED) {
            note_answer(pusher, &outcome);
            return outcome.kind == PUSH_ACCEPTED ? DELIVERED : REFUSED;
        }
        note_failure(pusher, &outcome);
        // A server that is down is not worth delaying the exit for.
        if (is_last_flush && outcome.kind == PUSH_UNREACHABLE)
            break;
    }
    return OUT_OF_TIME;
}

static bool make_requests(struct pusher *pusher, struct span recording, struct buffer **requests)
{
    struct error error;
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (!recording_read(recording, &profile, &error)) {
        notify(pusher, "cannot push a recording: %s", error.message);
        return false;
    }
    if (!pusher->options.raw_frames)
        profile_fold_async(&profile);
    *requests = push_requests(&profile, &pusher->labels);
    return true;
}

static enum delivery deliver(struct pusher *pusher, const struct spooled *item)
{
    struct buffer *requests CLEANUP(push_requests_free) = NULL;
    if (clock_now() >= item->expires ||
        !make_requests(pusher, buffer_span(&item->recording), &requests))
        return UNUSABLE;
    enum delivery whole = requests ? DELIVERED : EMPTY;
    array_each (request, requests) {
        enum delivery part = deliver_request(pusher, buffer_span(request), item->expires);
        if (part == REFUSED)
            whole = REFUSED;
        else if (part != DELIVERED)
            return part;
    }
    return whole;
}

static struct spooled take_oldest(struct pusher *pusher)
{
    struct spooled item = pusher->spool[0];
    arrdel(pusher->spool, 0);
    pusher->spool_size -= item.recording.size;
    return item;
}

static void send_spool(void *context)
{
    struct pusher *pusher = context;
    worker_lock(pusher->worker);
    for (enum delivery last = DELIVERED; last != OUT_OF_TIME;) {
        while (!arrlenu(pusher->spool) && !pusher->deadline)
            worker_wait(pusher->worker, clock_now() + LONGEST_WAIT);
        if (!arrlenu(pusher->spool))
            break;
        struct spooled item = take_oldest(pusher);
        worker_unlock(pusher->worker);
        last = deliver(pusher, &item);
        buffer_deinit(&item.recording);
        worker_lock(pusher->worker);
        pusher->submitted -= last == EMPTY;
        pusher->counts.sent += last == DELIVERED;
        pusher->counts.refused += last == REFUSED;
        pusher->counts.dropped += last == UNUSABLE;
    }
    pusher->ended = true;
    worker_wake(pusher->worker);
    worker_unlock(pusher->worker);
}

static void pusher_free(struct pusher *pusher)
{
    worker_free(pusher->worker);
    array_each (item, pusher->spool)
        buffer_deinit(&item->recording);
    arrfree(pusher->spool);
    push_server_deinit(&pusher->server);
    push_labels_deinit(&pusher->labels);
    free(pusher);
}

struct pusher *pusher_new(const struct pusher_options *options, struct push_labels *labels,
                          struct error *error)
{
    struct pusher *pusher = xcalloc(1, sizeof *pusher);
    pusher->options = *options;
    pusher->labels = *labels;
    *labels = (struct push_labels){0};
    pusher->worker = worker_new();
    if (push_server_init(&pusher->server, options->url, error))
        return pusher;
    pusher_free(pusher);
    return NULL;
}

// The newest always stays, however large. Returns whether these are the outage's first drops.
static bool make_room(struct pusher *pusher)
{
    bool was_told = pusher->drop_told;
    while (pusher->spool_size > pusher->options.spool_size && arrlenu(pusher->spool) > 1) {
        struct spooled oldest = take_oldest(pusher);
        buffer_deinit(&oldest.recording);
        pusher->counts.dropped++;
        pusher->drop_told = true;
    }
    return pusher->drop_told && !was_told;
}

// A buffer that has grown by doubling would take more than the spool counts.
static bool read_exactly(const char *path, struct buffer *copy, struct error *error)
{
    struct mapped_file file CLEANUP(mapped_file_deinit);
    if (!mapped_file_init(&file, path, error))
        return false;
    *copy = (struct buffer){xcalloc(file.bytes.size + 1, 1), 0, file.bytes.size + 1};
    buffer_append(copy, file.bytes.data, file.bytes.size);
    return true;
}

void pusher_submit(struct pusher *pusher, const char *path)
{
    struct error error;
    struct spooled item = {.expires = clock_now() + LONGEST_WAIT};
    // The thread starts only now, so that there is none when the recorder forks its program.
    if (!pusher->started)
        pusher->started = worker_start(pusher->worker, send_spool, pusher, &error);
    bool is_usable = pusher->started && read_exactly(path, &item.recording, &error);

    worker_lock(pusher->worker);
    pusher->submitted++;
    pusher->counts.dropped += !is_usable;
    if (is_usable)
        arrput(pusher->spool, item);
    pusher->spool_size += item.recording.size;
    bool began_dropping = make_room(pusher);
    worker_wake(pusher->worker);
    worker_unlock(pusher->worker);

    if (!is_usable)
        notify(pusher, "cannot push a recording: %s", error.message);
    if (began_dropping)
        notify(pusher, "the spool is full, so the oldest profiles are being dropped");
}

struct push_counts pusher_finish(struct pusher *pusher, uint64_t patience)
{
    worker_lock(pusher->worker);
    pusher->deadline = clock_now() + patience;
    worker_wake(pusher->worker);
    uint64_t limit = pusher->deadline + CANCEL_TIME;
    while (pusher->started && !pusher->ended && clock_now() < limit)
        worker_wait(pusher->worker, limit);
    struct push_counts counts = pusher->counts;
    counts.abandoned = pusher->submitted - counts.sent - counts.refused - counts.dropped;
    bool is_stuck = pusher->started && !pusher->ended;
    worker_unlock(pusher->worker);
    // A look-up of the host's name cannot be cancelled. Such a thread ends with the process.
    if (!is_stuck)
        pusher_free(pusher);
    return counts;
}
