// The container of a .nettrace file, versions 4 and 5: blocks of events, their types and stacks.
#pragma once

#include "base/cursor.h"
#include "base/table.h"

enum trace_provider {
    PROVIDER_OTHER,
    PROVIDER_SAMPLER,
    PROVIDER_RUNTIME,
    PROVIDER_RUNDOWN,
    PROVIDER_EVENT_PIPE
};

struct trace_event {
    enum trace_provider provider;
    uint32_t id, version;
    uint64_t time; // nanoseconds from the start of the trace
    uint64_t tid;
    uint32_t stack; // an index into the stream's `stacks`
    struct cursor payload;
};

enum trace_ending {
    TRACE_WHOLE,
    TRACE_CUT,
    TRACE_DAMAGED
};

struct trace_stream {
    uint64_t start_unix_ns;
    uint64_t period; // of the sampler, as asked for
    uint32_t pointer_size, pid;
    uint64_t dropped_events;
    struct span *stacks; // stb_ds array: addresses from the leaf up. Stack 0 is empty

    struct cursor in;
    uint64_t start_ticks;
    double tick_nanoseconds;
    struct {
        uint32_t key;
        struct trace_event value;
    } * types;
    struct {
        uint64_t key;
        uint32_t value;
    } * sequences;      // by thread: the last event number seen
    size_t first_stack; // in `stacks`, of those since the last sequence point
    uint32_t first_stack_id;
};

typedef void trace_event_handler(void *context, struct trace_event *event);

// Reads the file's header, and borrows the bytes.
bool trace_stream_init(struct trace_stream *stream, struct span bytes, struct error *error);
void trace_stream_deinit(struct trace_stream *stream);

// Hands over each event in the order of the file, which is the order of time only for one thread.
// With TRACE_DAMAGED, `error` says where.
enum trace_ending trace_stream_read(struct trace_stream *stream, trace_event_handler *handler,
                                    void *context, struct error *error);

// The UTF-16 bytes of a NUL-terminated string, without the NUL.
struct span trace_read_string(struct cursor *in);
