#include "views/push/requests.h"

#include "os/clock.h"
#include "push.pb-c.h"
#include "views/pprof/pprof.h"

enum {
    MAX_STACKS = 16000,
    // Uncompressed. The server takes profiles of 4 MiB, but its rate limiter never lets through
    // more than its burst size of 2 MiB, which a whole fleet shares.
    MAX_PROFILE_SIZE = 1 << 20,
    // A part ends here, so that its last stack seldom takes it past the limit.
    FULL_PROFILE_SIZE = MAX_PROFILE_SIZE / 8 * 7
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

// The samples of one stack, on all threads: the server would make a series of each thread, and it
// allows a tenant only 5,000.
struct stack_sum {
    uint32_t stack;
    uint64_t count, weight;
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

static struct buffer request_of(enum profile_event event, const struct push_labels *given,
                                const struct buffer *pprof)
{
    AUTO_ARRAY Push__Label *labels = NULL;
    add_label(&labels, "__name__", profile_types[event].name);
    // Without it the server takes allocations for running totals, and subtracts the last ones.
    add_label(&labels, "__delta__", "false");
    array_each (label, given->items)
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
    return body;
}

// Encodes the first of the sums, as many as fit but at least one, and returns how many.
static size_t encode_part(struct pprof_encoder *encoder, const struct stack_sum *sums, size_t count,
                          uint64_t delay, struct buffer *pprof)
{
    size_t taken = 0, size = 0;
    buffer_truncate(pprof, 0);
    pprof_begin(encoder, delay, pprof);
    for (; taken < min_u64(count, MAX_STACKS) && size < FULL_PROFILE_SIZE; taken++)
        size = pprof_add(encoder, sums[taken].stack, sums[taken].count, sums[taken].weight);
    pprof_end(encoder);
    return size <= MAX_PROFILE_SIZE || taken == 1
               ? taken
               : encode_part(encoder, sums, taken - 1, delay, pprof);
}

// In the order of the call tree, so that a part needs few names.
static struct stack_sum *sums_by_stack(const struct view *view)
{
    AUTO_FREE uint64_t *counts = xcalloc(arrlenu(view->profile->stacks), sizeof *counts);
    array_each (sample, view->profile->samples)
        counts[sample->stack] += view_selects(view, sample) ? sample->count : 0;
    struct stack_sum *sums = NULL;
    for (struct stack_walk walk = {0}; view_walk(view, &walk);) {
        struct stack_sum sum = {walk.stack, counts[walk.stack], view->self[walk.stack]};
        if (!walk.leaving && (sum.weight || sum.count))
            arrput(sums, sum);
    }
    return sums;
}

static void add_requests(const struct profile *profile, enum profile_event event,
                         const struct push_labels *labels, struct buffer **requests)
{
    struct view view CLEANUP(view_deinit);
    view_init(&view, profile, &(struct selection){.event = event});
    AUTO_ARRAY struct stack_sum *sums = sums_by_stack(&view);
    struct pprof_encoder *encoder CLEANUP(pprof_encoder_free) =
        pprof_encoder_new(&view, &profile_types[event].types);
    struct buffer pprof AUTO_BUFFER = {0};
    // Of the profiles of one series in one millisecond, the server keeps only one.
    for (uint64_t done = 0, delay = 0; done < arrlenu(sums); delay += MILLISECOND) {
        done += encode_part(encoder, sums + done, arrlenu(sums) - done, delay, &pprof);
        arrput(*requests, request_of(event, labels, &pprof));
    }
}

struct buffer *push_requests(const struct profile *profile, const struct push_labels *labels)
{
    struct buffer *requests = NULL;
    for (enum profile_event event = 0; event < EVENT_COUNT; event++)
        if (profile_has_samples(profile, event))
            add_requests(profile, event, labels, &requests);
    return requests;
}

void push_requests_free(struct buffer **requests)
{
    array_each (request, *requests)
        buffer_deinit(request);
    arrfree(*requests);
}
