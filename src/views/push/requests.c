#include "views/push/requests.h"

#include "base/cursor.h"
#include "os/clock.h"
#include "push.pb-c.h"
#include "views/exports.h"

enum {
    MAX_STACKS = 16000,
    // Uncompressed. The server takes profiles of 4 MiB, but its rate limiter never lets through
    // more than its burst size of 2 MiB, which a whole fleet shares.
    MAX_PROFILE_SIZE = 1 << 20
};

// A profile type is "NAME:sample type:unit:period type:unit".
static const struct {
    const char *name;
    struct pprof_types types;
} profile_types[EVENT_COUNT] = {
    [EVENT_CPU] = {"process_cpu", {NULL, "cpu", "cpu", UNIT_NANOSECONDS}},
    [EVENT_WALL] = {"wall", {NULL, "wall", "wall", UNIT_NANOSECONDS}},
    [EVENT_ALLOC] = {"memory", {NULL, "alloc_space", "space", UNIT_BYTES}},
    [EVENT_LOCKS] = {"mutex", {"contentions", "delay", "contentions", UNIT_COUNT}},
    [EVENT_EXCEPTIONS] = {"process_cpu", {NULL, "exception", "cpu", UNIT_NANOSECONDS}}};

struct splitter {
    struct profile part; // borrows every table but the samples
    const struct push_labels *labels;
    enum profile_event event;
    struct buffer *requests;
};

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const Push__Label *)left)->name, ((const Push__Label *)right)->name);
}

static void add_label(Push__Label **labels, const char *name, const char *value)
{
    Push__Label label = PUSH__LABEL__INIT;
    label.name = (char *)name;
    label.value = (char *)value;
    arrput(*labels, label);
}

static void add_request(struct splitter *splitter, const struct buffer *pprof)
{
    AUTO_ARRAY Push__Label *labels = NULL;
    add_label(&labels, "__name__", profile_types[splitter->event].name);
    // Without it the server takes allocations for running totals, and subtracts the last ones.
    add_label(&labels, "__delta__", "false");
    array_each (label, splitter->labels->items)
        add_label(&labels, label->name, label->value);
    array_sort(labels, compare_labels);
    AUTO_ARRAY Push__Label **pointers = NULL;
    array_each (label, labels)
        arrput(pointers, label);

    Push__Sample sample = PUSH__SAMPLE__INIT;
    sample.raw_profile = (ProtobufCBinaryData){pprof->size, (uint8_t *)pprof->data};
    Push__Series series = PUSH__SERIES__INIT;
    series.n_labels = arrlenu(pointers);
    series.labels = pointers;
    series.n_samples = 1;
    series.samples = &(Push__Sample *){&sample};
    Push__Request request = PUSH__REQUEST__INIT;
    request.n_series = 1;
    request.series = &(Push__Series *){&series};
    struct buffer body = {0};
    push__request__pack(&request, buffer_extend(&body, push__request__get_packed_size(&request)));
    arrput(splitter->requests, body);
}

static size_t uncompressed_size(const struct buffer *gzipped)
{
    struct cursor trailer = cursor_at(buffer_span(gzipped), gzipped->size - sizeof(uint32_t));
    return cursor_u32(&trailer);
}

static void encode(struct splitter *splitter, const struct profile_sample *samples, size_t count,
                   struct buffer *pprof)
{
    array_clear(splitter->part.samples);
    memcpy(arraddnptr(splitter->part.samples, count), samples, count * sizeof *samples);
    struct view view CLEANUP(view_deinit);
    view_init(&view, &splitter->part, &(struct selection){.event = splitter->event});
    buffer_truncate(pprof, 0);
    pprof_encode(&view, &profile_types[splitter->event].types, pprof);
}

static void split(struct splitter *splitter, const struct profile_sample *samples, size_t count)
{
    struct buffer pprof AUTO_BUFFER = {0};
    for (size_t taken = MAX_STACKS; count;) {
        taken = min_u64(taken, count);
        encode(splitter, samples, taken, &pprof);
        size_t size = uncompressed_size(&pprof);
        if (size <= MAX_PROFILE_SIZE || taken == 1) {
            add_request(splitter, &pprof);
            // Of the profiles of one series in one millisecond, the server keeps only one.
            splitter->part.info.start_unix_ns += MILLISECOND;
            samples += taken;
            count -= taken;
        }
        // Aims a little under the limit, so that few parts are encoded twice.
        taken = max_u64(1, min_u64(MAX_STACKS, taken * (MAX_PROFILE_SIZE / 8 * 7) / size));
    }
}

// One sample for each stack, in the order of the call tree, so that a part needs few names. They
// have no thread: the server would make a series of each, and it allows a tenant only 5,000.
static struct profile_sample *merged_samples(const struct profile *profile,
                                             enum profile_event event)
{
    AUTO_FREE uint64_t *counts = xcalloc(arrlenu(profile->stacks), sizeof *counts);
    array_each (sample, profile->samples)
        counts[sample->stack] += sample->event == event ? sample->count : 0;
    struct view view CLEANUP(view_deinit);
    view_init(&view, profile, &(struct selection){.event = event});
    struct profile_sample *merged = NULL;
    for (struct stack_walk walk = {0}; view_walk(&view, &walk);) {
        struct profile_sample sample = {.weight = view.self[walk.stack],
                                        .stack = walk.stack,
                                        .count = (uint32_t)min_u64(counts[walk.stack], UINT32_MAX),
                                        .event = event};
        if (!walk.leaving && (sample.weight || sample.count))
            arrput(merged, sample);
    }
    return merged;
}

struct buffer *push_requests(const struct profile *profile, const struct push_labels *labels)
{
    struct splitter splitter = {*profile, labels};
    splitter.part.samples = NULL;
    for (; splitter.event < EVENT_COUNT; splitter.event++) {
        if (!profile_has_samples(profile, splitter.event))
            continue;
        AUTO_ARRAY struct profile_sample *samples = merged_samples(profile, splitter.event);
        splitter.part.info = profile->info;
        split(&splitter, samples, arrlenu(samples));
    }
    arrfree(splitter.part.samples);
    return splitter.requests;
}

void push_requests_free(struct buffer **requests)
{
    array_each (request, *requests)
        buffer_deinit(request);
    arrfree(*requests);
}
