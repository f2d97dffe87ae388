#include "base/text.h"
#include "base/word_table.h"
#include "profile/nettrace.h"
#include "profile/nettrace/code.h"
#include "profile/nettrace/event_names.h"
#include "profile/nettrace/event_types.h"
#include "profile/nettrace/modules.h"
#include "profile/runtime_reasons.h"

// Event IDs and values, from the runtime's manifest ClrEtwAll.man.
enum {
    GC_START = 1,
    RESTART_END = 3,
    SUSPEND_BEGIN = 9,
    ALLOCATION_TICK = 10,
    POOL_ADJUSTMENT = 55,
    EXCEPTION_THROWN = 80,
    CONTENTION_START = 81,
    CONTENTION_STOP = 91,
    PROCESS_INFO = 1,

    SUSPEND_FOR_GC = 1,
    SUSPEND_FOR_GC_PREPARATION = 6,
    SAMPLE_EXTERNAL = 1,
    SAMPLE_MANAGED = 2,
};

#define SOURCE "nettrace"

enum {
    LEAST_RUNNING_PERCENT = 10, // of the sampler's rounds
    MAX_FRAMES = 100,           // EventPipe cuts a stack here
    LONGEST_GAP = 10000, // in periods; after a longer one a thread had no managed code to sample
    MAX_MERGED = 16      // samples of a waiting thread that share a row
};

struct thread_state {
    // The latest sample, whose weight is known only at the next.
    uint64_t sample_time;
    size_t cpu_row, wall_row; // 1 + the index in the profile's samples
    uint64_t suspended_at;    // 1 + when it began to stop the program for the GC
    uint64_t blocked_at;      // 1 + when it began to wait for a lock
    uint32_t blocked_stack;
};

struct collection {
    uint64_t time;
    uint32_t generation, reason;
};

struct typed_sample {
    size_t row;
    uint64_t id;
    struct span name; // UTF-16
};

// Until the end, a sample's `stack` is an index into the stream's stacks, since the rundown that
// names their addresses comes last.
struct reader {
    struct profile *profile;
    struct trace_stream stream;
    struct trace_code *code;
    struct {
        uint64_t key;
        uint32_t value;
    } * thread_of;
    struct thread_state *threads; // by the profile's thread
    struct collection *collections;
    struct typed_sample *typed;
    struct word_table type_frames, namesakes;
};

static void reader_deinit(struct reader *reader)
{
    trace_stream_deinit(&reader->stream);
    trace_code_free(reader->code);
    hmfree(reader->thread_of);
    arrfree(reader->threads);
    arrfree(reader->collections);
    arrfree(reader->typed);
    word_table_deinit(&reader->type_frames);
    word_table_deinit(&reader->namesakes);
}

static uint32_t thread_for(struct reader *reader, uint64_t tid)
{
    uint32_t thread = hmget(reader->thread_of, tid);
    if (thread)
        return thread;
    thread = profile_add_thread(reader->profile, &(struct profile_thread){1, (uint32_t)tid});
    hmput(reader->thread_of, tid, thread);
    while (arrlenu(reader->threads) <= thread)
        arrput(reader->threads, ((struct thread_state){0}));
    return thread;
}

static size_t add_sample(struct reader *reader, struct profile_sample sample)
{
    sample.count = 1;
    reader->profile->info.events |= 1U << sample.event;
    arrput(reader->profile->samples, sample);
    return arrlenu(reader->profile->samples);
}

// The sampler is often late, so a sample weighs the time until its thread's next one.
static void end_sample(struct reader *reader, struct thread_state *state, uint64_t time)
{
    uint64_t period = reader->stream.period, gap = time - state->sample_time;
    uint64_t weight = gap / LONGEST_GAP > period ? period : gap;
    if (state->cpu_row)
        reader->profile->samples[state->cpu_row - 1].weight += weight;
    if (state->wall_row)
        reader->profile->samples[state->wall_row - 1].weight += weight;
}

static void on_sample(struct reader *reader, struct trace_event *event, uint32_t thread)
{
    uint32_t kind = cursor_u32(&event->payload);
    if (kind != SAMPLE_EXTERNAL && kind != SAMPLE_MANAGED)
        return;
    struct thread_state *state = &reader->threads[thread];
    end_sample(reader, state, event->time);
    struct profile_sample sample = {event->time, 0, thread, event->stack, .event = EVENT_CPU};
    state->sample_time = event->time;
    state->cpu_row = kind == SAMPLE_MANAGED ? add_sample(reader, sample) : 0;
    sample.event = EVENT_WALL;
    struct profile_sample *last =
        state->wall_row ? &reader->profile->samples[state->wall_row - 1] : NULL;
    if (last && last->stack == sample.stack && last->count < MAX_MERGED)
        last->count++;
    else
        state->wall_row = add_sample(reader, sample);
}

// Events leave out the types around a nested one, so its ID may be all that tells it from another.
static uint32_t allocation_frame(struct reader *reader, struct span type, uint32_t leaf)
{
    struct buffer text AUTO_BUFFER = {0}, name AUTO_BUFFER = {0}, qualified AUTO_BUFFER = {0};
    struct buffer own AUTO_BUFFER = {0};
    text_append_utf16(&own, type);
    trace_modules_outer_types(trace_code_modules(reader->code), buffer_text(&own),
                              reader->profile->frames[leaf].function, &text);
    buffer_string(&text, buffer_text(&own));
    event_type_name(buffer_text(&text), NAME_SHORT, &name);
    event_type_name(buffer_text(&text), NAME_QUALIFIED, &qualified);
    uint64_t spelling = word_hash(buffer_span(&text));
    uint64_t count = word_table_get(&reader->namesakes, spelling) + 1;
    word_table_put(&reader->namesakes, spelling, count);
    if (count > 1)
        buffer_printf(&qualified, "#%u", (unsigned)count);
    return profile_type_frame(reader->profile, buffer_text(&name), qualified.data);
}

static bool allocates_continuation(const struct profile *profile, uint32_t stack)
{
    const int helper_depth = 4;
    for (int i = 0; stack && i < helper_depth; i++, stack = profile->stacks[stack].parent) {
        uint32_t function = profile->frames[profile->stacks[stack].frame].function;
        if (text_starts_with(profile->functions[function].name,
                             "System.Runtime.CompilerServices.AsyncHelpers.AllocContinuation"))
            return true;
    }
    return false;
}

static uint32_t type_frame(struct reader *reader, const struct profile_sample *sample, uint64_t id,
                           struct span type)
{
    const struct profile_stack *stacks = reader->profile->stacks, *leaf = &stacks[sample->stack];
    // The classes in which the runtime suspends async methods have no name, unlike their base.
    if (!type.size && allocates_continuation(reader->profile, sample->stack))
        return profile_type_frame(reader->profile, "Continuation",
                                  "System.Runtime.CompilerServices.Continuation");
    bool is_thrown = sample->event == EVENT_EXCEPTIONS;
    while (is_thrown && leaf->parent && frame_is_messenger(reader->profile, leaf->frame))
        leaf = &stacks[leaf->parent];
    uint64_t key = word_mix(word_mix(word_hash(type), is_thrown ? leaf->frame : id), is_thrown);
    uint32_t frame = (uint32_t)word_table_get(&reader->type_frames, key);
    if (frame)
        return frame;
    frame = is_thrown
                ? trace_modules_thrown_type(trace_code_modules(reader->code), type, leaf->frame)
                : allocation_frame(reader, type, leaf->frame);
    word_table_put(&reader->type_frames, key, frame);
    return frame;
}

static void add_typed_sample(struct reader *reader, struct profile_sample sample, uint64_t id,
                             struct span type)
{
    size_t row = add_sample(reader, sample) - 1;
    arrput(reader->typed, ((struct typed_sample){row, id, type}));
}

static void on_allocation(struct reader *reader, struct trace_event *event, uint32_t thread)
{
    struct cursor *in = &event->payload;
    cursor_skip(in, 4 + 4 + 2); // a 32-bit amount, the heap, the runtime's instance
    uint64_t bytes = cursor_u64(in);
    uint64_t id = reader->stream.pointer_size == 4 ? cursor_u32(in) : cursor_u64(in);
    struct span type = trace_read_string(in);
    if (!in->failed)
        add_typed_sample(
            reader,
            (struct profile_sample){event->time, bytes, thread, event->stack, .event = EVENT_ALLOC},
            id, type);
}

static void on_pool_adjustment(struct reader *reader, struct trace_event *event, uint32_t thread)
{
    cursor_u64(&event->payload); // throughput
    uint32_t workers = cursor_u32(&event->payload), reason = cursor_u32(&event->payload);
    struct profile_marker marker = {event->time,
                                    0,
                                    workers,
                                    thread,
                                    MARKER_THREAD_POOL,
                                    profile_string(reader->profile, pool_reason_name(reason))};
    arrput(reader->profile->markers, marker);
}

static void on_runtime_event(struct reader *reader, struct trace_event *event, uint32_t thread)
{
    struct thread_state *state = &reader->threads[thread];
    struct cursor *in = &event->payload;
    uint64_t time = event->time;
    if (event->id == SUSPEND_BEGIN) {
        uint32_t reason = cursor_u32(in);
        state->suspended_at =
            reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION ? time + 1 : 0;
    } else if (event->id == RESTART_END && state->suspended_at && state->suspended_at <= time) {
        uint64_t start = state->suspended_at - 1;
        arrput(reader->profile->markers,
               ((struct profile_marker){start, time - start, 0, thread, MARKER_GC_PAUSE}));
        state->suspended_at = 0;
    } else if (event->id == GC_START) {
        cursor_u32(in); // its number
        uint32_t generation = cursor_u32(in), reason = cursor_u32(in);
        arrput(reader->collections, ((struct collection){time, generation, reason}));
    } else if (event->id == ALLOCATION_TICK) {
        on_allocation(reader, event, thread);
    } else if (event->id == EXCEPTION_THROWN) {
        add_typed_sample(
            reader,
            (struct profile_sample){time, 1, thread, event->stack, .event = EVENT_EXCEPTIONS}, 0,
            trace_read_string(in));
    } else if (event->id == CONTENTION_START) {
        state->blocked_at = time + 1;
        state->blocked_stack = event->stack;
    } else if (event->id == CONTENTION_STOP && state->blocked_at && state->blocked_at <= time) {
        uint64_t start = state->blocked_at - 1;
        add_sample(reader, (struct profile_sample){time, time - start, thread, state->blocked_stack,
                                                   .event = EVENT_LOCKS});
        state->blocked_at = 0;
    } else if (event->id == POOL_ADJUSTMENT) {
        on_pool_adjustment(reader, event, thread);
    } else {
        trace_code_add(reader->code, event, thread);
    }
}

// Keeps only the program's name: the assembly that `dotnet` ran, or else the executable.
static void on_process_info(struct reader *reader, struct trace_event *event)
{
    struct buffer line AUTO_BUFFER = {0};
    text_append_utf16(&line, trace_read_string(&event->payload));
    if (!line.size)
        return;
    char *word = line.data + (*line.data == '"'), *dotnet = strstr(word, "dotnet");
    char *assembly = dotnet ? strstr(dotnet, ".dll") : NULL;
    if (assembly && dotnet < word + strcspn(word, " "))
        assembly[strlen(".dll")] = 0;
    else
        word[strcspn(word, word == line.data ? " " : "\"")] = 0;
    const char *name = path_file_name(word), *space = strrchr(name, ' ');
    reader->profile->info.program = profile_string(reader->profile, space ? space + 1 : name);
    reader->profile->processes[1].name = reader->profile->info.program;
}

static void on_event(void *context, struct trace_event *event)
{
    struct reader *reader = context;
    if (event->provider == PROVIDER_RUNDOWN) {
        trace_code_add(reader->code, event, 0);
        return;
    }
    reader->profile->info.duration = max_u64(reader->profile->info.duration, event->time);
    if (event->provider == PROVIDER_SAMPLER && event->id == 0)
        on_sample(reader, event, thread_for(reader, event->tid));
    else if (event->provider == PROVIDER_RUNTIME)
        on_runtime_event(reader, event, thread_for(reader, event->tid));
    else if (event->provider == PROVIDER_EVENT_PIPE && event->id == PROCESS_INFO)
        on_process_info(reader, event);
}

// Every event but a thread's sample is sent from inside a call.
static bool ends_in_call(const struct profile_sample *sample)
{
    return sample->event != EVENT_CPU && sample->event != EVENT_WALL;
}

static uint32_t resolve_stack(struct reader *reader, const struct profile_sample *sample)
{
    struct span addresses = reader->stream.stacks[sample->stack];
    struct profile *profile = reader->profile;
    size_t size = reader->stream.pointer_size, count = addresses.size / size;
    uint32_t stack = 0;
    if (count == MAX_FRAMES)
        stack =
            profile_stack(profile, 0, profile_label_frame(profile, CODE_LABEL, FRAME_TRUNCATED));
    if (count == 0)
        stack =
            profile_stack(profile, 0, profile_label_frame(profile, CODE_UNKNOWN, FRAME_UNKNOWN));
    while (count--) {
        struct cursor in = cursor_at(addresses, count * size);
        uint64_t address = size == 8 ? cursor_u64(&in) : cursor_u32(&in);
        // A return address lies after its call.
        address -= count > 0 || ends_in_call(sample);
        stack =
            profile_stack(profile, stack, trace_code_frame(reader->code, address, sample->time));
    }
    return stack;
}

static void resolve_samples(struct reader *reader)
{
    struct profile *profile = reader->profile;
    AUTO_FREE uint32_t *resolved = xcalloc(arrlenu(reader->stream.stacks), 2 * sizeof *resolved);
    uint64_t cpu_weight = 0, cpu_count = 0;
    array_each (sample, profile->samples) {
        uint32_t *stack = &resolved[(size_t)sample->stack * 2 + ends_in_call(sample)];
        if (!*stack)
            *stack = resolve_stack(reader, sample);
        sample->stack = *stack;
        cpu_weight += sample->event == EVENT_CPU ? sample->weight : 0;
        cpu_count += sample->event == EVENT_CPU;
    }
    array_each (typed, reader->typed) {
        struct profile_sample *sample = &profile->samples[typed->row];
        sample->stack = profile_stack(profile, sample->stack,
                                      type_frame(reader, sample, typed->id, typed->name));
    }
    // The rate that the sampler reached, so that weights in periods add up to its samples.
    profile->info.period = cpu_count ? cpu_weight / cpu_count : reader->stream.period;
}

// A collection and a marker both start with their time.
static int compare_times(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Server GC starts a collection on another thread than the one that stopped the program. A pause
// in which none started is the closing pause of a background collection.
static void describe_pauses(struct reader *reader)
{
    array_sort(reader->collections, compare_times);
    array_sort(reader->profile->markers, compare_times);
    size_t next = 0, count = arrlenu(reader->collections);
    array_each (marker, reader->profile->markers) {
        if (marker->kind != MARKER_GC_PAUSE)
            continue;
        marker->value = 2;
        marker->label = profile_string(reader->profile, "background");
        for (; next < count && reader->collections[next].time <= marker->time + marker->duration;
             next++) {
            marker->value = reader->collections[next].generation;
            marker->label =
                profile_string(reader->profile, gc_reason_name(reader->collections[next].reason));
        }
    }
}

bool nettrace_read(struct span bytes, bool use_assemblies, struct profile *profile,
                   struct error *error)
{
    struct reader reader CLEANUP(reader_deinit) = {profile,
                                                   .code = trace_code_new(profile, use_assemblies)};
    if (!trace_stream_init(&reader.stream, bytes, error))
        return false;
    profile_add_process(profile, &(struct profile_process){reader.stream.pid});
    struct error damage;
    enum trace_ending ending = trace_stream_read(&reader.stream, on_event, &reader, &damage);
    if (ending == TRACE_DAMAGED)
        profile->damage = profile_string(profile, damage.message);
    array_each (state, reader.threads)
        end_sample(&reader, state, state->sample_time + reader.stream.period);
    trace_code_finish(reader.code);
    resolve_samples(&reader);
    describe_pauses(&reader);
    profile->info.source = profile_string(profile, SOURCE);
    profile->info.start_unix_ns = reader.stream.start_unix_ns;
    profile->info.dropped_events = reader.stream.dropped_events;
    profile->info.complete = ending == TRACE_WHOLE;
    return true;
}

bool nettrace_cpu_is_doubtful(const struct profile *profile)
{
    if (strcmp(profile->info.source, SOURCE) != 0 || !(profile->info.events & 1U << EVENT_WALL))
        return false;
    AUTO_FREE uint64_t *by_thread = xcalloc(arrlenu(profile->threads), sizeof *by_thread);
    uint64_t running = 0, rounds = 0;
    array_each (sample, profile->samples) {
        running += sample->event == EVENT_CPU;
        by_thread[sample->thread] += sample->event == EVENT_WALL ? sample->count : 0;
        rounds = max_u64(rounds, by_thread[sample->thread]);
    }
    return running * 100 < rounds * LEAST_RUNNING_PERCENT;
}
