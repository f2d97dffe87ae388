#include "profile/nettrace/stream.h"

#include "base/text.h"
#include "profile/nettrace.h"

#define MAGIC "Nettrace"

enum {
    NEWEST_VERSION = 5,
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6,
    GUID_SIZE = 16,
    LONGEST_TYPE_NAME = 64
};

// Which fields a compressed header has; the others repeat those of the event before it.
enum {
    HAS_TYPE = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128
};

struct header {
    uint32_t type, sequence, stack, size;
    uint64_t tid, writer_tid, ticks;
};

bool nettrace_detect(struct span bytes)
{
    struct cursor in = cursor_of(bytes);
    return cursor_accept(&in, span_of_string(MAGIC));
}

struct span trace_read_string(struct cursor *in)
{
    struct cursor ahead = *in;
    while (cursor_u16(&ahead)) {
    }
    if (ahead.failed) {
        cursor_fail(in);
        return (struct span){0};
    }
    struct span text = cursor_bytes(in, ahead.position - in->position - 2);
    cursor_skip(in, 2);
    return text;
}

// Reads what opens an object, up to its contents. False, unless the cursor failed, means damage.
static bool read_object_type(struct cursor *in, struct span *name, uint32_t *least_version)
{
    bool tagged = cursor_u8(in) == TAG_BEGIN;
    tagged = tagged && cursor_u8(in) == TAG_BEGIN;
    tagged = tagged && cursor_u8(in) == TAG_NULL;
    if (!tagged)
        return false;
    cursor_u32(in);
    *least_version = cursor_u32(in);
    uint32_t length = cursor_u32(in);
    if (length > LONGEST_TYPE_NAME)
        return false;
    *name = cursor_bytes(in, length);
    return cursor_u8(in) == TAG_END;
}

// A Windows SYSTEMTIME.
static uint64_t read_date(struct cursor *in)
{
    uint16_t fields[8];
    cursor_copy(in, sizeof fields, fields);
    // Years that start in March put the leap day last.
    int64_t year = fields[0] - (fields[1] <= 2), month = (fields[1] + 9) % 12;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 +
                   fields[3] - 719469;
    int64_t seconds = ((days * 24 + fields[4]) * 60 + fields[5]) * 60 + fields[6];
    return seconds < 0 ? 0 : ((uint64_t)seconds * 1000 + fields[7]) * 1000000;
}

static bool refuse_version(uint32_t version, struct error *error)
{
    return error_set(error,
                     "it has .nettrace format version %u, and clrlens reads 4 and 5, which "
                     "'dotnet-trace collect' writes",
                     version);
}

bool trace_stream_init(struct trace_stream *stream, struct span bytes, struct error *error)
{
    *stream = (struct trace_stream){.in = cursor_of(bytes), .first_stack = 1};
    arrput(stream->stacks, ((struct span){0}));
    struct cursor *in = &stream->in;
    if (!cursor_accept(in, span_of_string(MAGIC)))
        return error_set(error, "not a .nettrace file");
    uint32_t length = cursor_u32(in), version = length ? 0 : cursor_u32(in);
    if (version)
        return refuse_version(version, error);
    struct span name = {0};
    bool sound = span_equal(cursor_bytes(in, length), span_of_string("!FastSerialization.1")) &&
                 read_object_type(in, &name, &version) && span_equal(name, span_of_string("Trace"));
    if (sound && version > NEWEST_VERSION)
        return refuse_version(version, error);
    stream->start_unix_ns = read_date(in);
    stream->start_ticks = cursor_u64(in);
    uint64_t frequency = cursor_u64(in);
    stream->pointer_size = cursor_u32(in);
    stream->pid = cursor_u32(in);
    cursor_u32(in); // processors
    stream->period = cursor_u32(in);
    if (!sound || cursor_u8(in) != TAG_END || !frequency ||
        (stream->pointer_size != 4 && stream->pointer_size != 8))
        return error_set(error, "the .nettrace header is %s", in->failed ? "cut off" : "damaged");
    stream->tick_nanoseconds = 1e9 / (double)frequency;
    return true;
}

void trace_stream_deinit(struct trace_stream *stream)
{
    arrfree(stream->stacks);
    hmfree(stream->types);
    hmfree(stream->sequences);
}

static void read_compressed_header(struct cursor *in, struct header *header)
{
    uint8_t flags = cursor_u8(in);
    if (flags & HAS_TYPE)
        header->type = (uint32_t)cursor_varint(in);
    if (flags & HAS_SEQUENCE) {
        header->sequence += (uint32_t)cursor_varint(in);
        header->writer_tid = cursor_varint(in);
        cursor_varint(in); // processor
    }
    header->sequence += header->type != 0;
    if (flags & HAS_THREAD)
        header->tid = cursor_varint(in);
    if (flags & HAS_STACK)
        header->stack = (uint32_t)cursor_varint(in);
    header->ticks += cursor_varint(in);
    cursor_skip(in, flags & HAS_ACTIVITY ? GUID_SIZE : 0);
    cursor_skip(in, flags & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0);
    if (flags & HAS_SIZE)
        header->size = (uint32_t)cursor_varint(in);
}

static void read_plain_header(struct cursor *in, struct header *header)
{
    cursor_u32(in); // the size of the whole event
    header->type = cursor_u32(in) & INT32_MAX;
    header->sequence = cursor_u32(in);
    header->tid = cursor_u64(in);
    header->writer_tid = cursor_u64(in);
    cursor_u32(in); // processor
    header->stack = cursor_u32(in);
    header->ticks = cursor_u64(in);
    cursor_skip(in, GUID_SIZE + GUID_SIZE);
    header->size = cursor_u32(in);
}

static bool define_type(struct trace_stream *stream, struct cursor in)
{
    static const char *const providers[] = {
        [PROVIDER_SAMPLER] = "Microsoft-DotNETCore-SampleProfiler",
        [PROVIDER_RUNTIME] = "Microsoft-Windows-DotNETRuntime",
        [PROVIDER_RUNDOWN] = "Microsoft-Windows-DotNETRuntimeRundown",
        [PROVIDER_EVENT_PIPE] = "Microsoft-DotNETCore-EventPipe"};
    uint32_t key = cursor_u32(&in) & INT32_MAX;
    struct buffer provider AUTO_BUFFER = {0};
    text_append_utf16(&provider, trace_read_string(&in));
    struct trace_event type = {.id = cursor_u32(&in)};
    trace_read_string(&in); // its name
    cursor_u64(&in);        // keywords
    type.version = cursor_u32(&in);
    for (enum trace_provider i = PROVIDER_SAMPLER; i < COUNT_OF(providers); i++)
        if (strcmp(buffer_text(&provider), providers[i]) == 0)
            type.provider = i;
    hmput(stream->types, key, type);
    return !in.failed;
}

// Each thread numbers its events, so a gap is what the runtime dropped. A step back is a new
// thread with an old ID.
static void note_sequence(struct trace_stream *stream, uint64_t tid, uint32_t before, uint32_t last)
{
    uint32_t gap = before - hmget(stream->sequences, tid);
    stream->dropped_events += gap <= INT32_MAX ? gap : 0;
    hmput(stream->sequences, tid, last);
}

static uint64_t nanoseconds(const struct trace_stream *stream, uint64_t ticks)
{
    double time = (double)(ticks - min_u64(ticks, stream->start_ticks)) * stream->tick_nanoseconds;
    return time < 1e18 ? (uint64_t)time : UINT64_C(1000000000000000000);
}

// Without a handler the block holds the definitions of event types.
static bool read_events(struct trace_stream *stream, struct cursor in, trace_event_handler *handler,
                        void *context)
{
    uint16_t header_size = cursor_u16(&in);
    bool compressed = cursor_u16(&in) & 1;
    cursor_seek(&in, max_u64(header_size, in.position));
    struct header header = {0}, run = {0}; // `run` is the first of consecutive events
    uint32_t run_end = 0, known_type = 0;
    struct trace_event event = {0};
    while (cursor_remaining(&in)) {
        (compressed ? read_compressed_header : read_plain_header)(&in, &header);
        struct cursor payload = cursor_of(cursor_bytes(&in, header.size));
        cursor_align(&in, compressed ? 1 : 4);
        if (in.failed || (!handler && !define_type(stream, payload)))
            return false;
        if (!handler)
            continue;
        if (header.writer_tid != run.writer_tid || header.sequence != run_end + 1) {
            note_sequence(stream, run.writer_tid, run.type ? run.sequence - 1 : 0, run_end);
            run = header;
        }
        run_end = header.sequence;
        if (header.type != known_type) {
            known_type = header.type & INT32_MAX;
            if (hmgeti(stream->types, known_type) < 0)
                return false;
            event = hmget(stream->types, known_type);
        }
        uint64_t stack = stream->first_stack + (uint32_t)(header.stack - stream->first_stack_id);
        event.stack = header.stack && stack < arrlenu(stream->stacks) ? (uint32_t)stack : 0;
        event.time = nanoseconds(stream, header.ticks);
        event.tid = header.tid;
        event.payload = payload;
        handler(context, &event);
    }
    if (run.type)
        note_sequence(stream, run.writer_tid, run.sequence - 1, run_end);
    return !in.failed;
}

// Between sequence points the runtime numbers stacks consecutively.
static bool read_stacks(struct trace_stream *stream, struct cursor in)
{
    uint32_t first_id = cursor_u32(&in), count = cursor_u32(&in);
    if (count &&
        first_id - stream->first_stack_id != arrlenu(stream->stacks) - stream->first_stack) {
        stream->first_stack = arrlenu(stream->stacks);
        stream->first_stack_id = first_id;
    }
    for (; count > 0 && !in.failed; count--) {
        struct span addresses = cursor_bytes(&in, cursor_u32(&in));
        arrput(stream->stacks, addresses);
    }
    return !in.failed;
}

static bool read_sequence_point(struct trace_stream *stream, struct cursor in)
{
    stream->first_stack = arrlenu(stream->stacks);
    cursor_u64(&in); // time
    for (uint32_t count = cursor_u32(&in); count > 0 && !in.failed; count--) {
        uint64_t tid = cursor_u64(&in);
        uint32_t sequence = cursor_u32(&in);
        if (sequence > hmget(stream->sequences, tid))
            note_sequence(stream, tid, sequence, sequence);
    }
    return !in.failed;
}

static bool read_block(struct trace_stream *stream, trace_event_handler *handler, void *context)
{
    struct cursor *in = &stream->in;
    struct span name = {0};
    uint32_t version;
    if (!read_object_type(in, &name, &version))
        return false;
    uint32_t size = cursor_u32(in);
    cursor_align(in, 4);
    struct cursor block = cursor_of(cursor_bytes(in, size));
    if (cursor_u8(in) != TAG_END)
        return false;
    if (span_equal(name, span_of_string("EventBlock")))
        return read_events(stream, block, handler, context);
    if (span_equal(name, span_of_string("MetadataBlock")))
        return read_events(stream, block, NULL, NULL);
    if (span_equal(name, span_of_string("StackBlock")))
        return read_stacks(stream, block);
    return span_equal(name, span_of_string("SPBlock")) && read_sequence_point(stream, block);
}

enum trace_ending trace_stream_read(struct trace_stream *stream, trace_event_handler *handler,
                                    void *context, struct error *error)
{
    while (cursor_peek(&stream->in) != TAG_NULL) {
        size_t start = stream->in.position;
        if (read_block(stream, handler, context))
            continue;
        if (stream->in.failed)
            return TRACE_CUT;
        error_format(error, "the block at byte %zu of %zu is damaged", start,
                     stream->in.bytes.size);
        return TRACE_DAMAGED;
    }
    return TRACE_WHOLE;
}
