// The input is parts: the start of a process's arena, then its messages, each after the number of
// its attachment. `cover --counts` and `trace` are both given all of it.
#include "recorder/instrument/cover.h"
#include "recorder/instrument/trace.h"
#include "support/attachment.h"
#include "support/fuzz.h"
#include "wire/parts.h"
#include <sys/socket.h>

static void collect(struct instrumenter *instrumenter, struct guest_process process,
                    struct span contents)
{
    // Whatever the input says, the header is whole.
    static _Alignas(ARENA_ALIGNMENT) uint8_t arena[sizeof(struct arena_header)];
    process.arena = (struct shared_memory){arena, min_u64(contents.size, sizeof arena)};
    if (!contents.size)
        return;
    memcpy(arena, contents.data, process.arena.size);
    instrumenter->collect(instrumenter, &process);
    memset(arena, 0, process.arena.size);
}

static void converse(struct instrument_session *session, struct cursor in)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        abort();
    struct guest_process process = {{ends[0]}};
    struct span arena = wire_part(&in);
    while (cursor_remaining(&in) && !in.failed) {
        struct channel_message message = {.attachment = open_attachment(cursor_u32(&in))};
        message.bytes = wire_part(&in);
        instrument_session_handle(session, &process, &message);
        os_file_close(message.attachment);
    }
    collect(session->instrumenter, process, arena);
    guest_process_deinit(&process);
    os_file_close(ends[1]);
}

static void run_cover(struct cursor in)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct cover cover CLEANUP(cover_deinit);
    cover_init(&cover, &session, true, false);
    instrument_session_init(&session, &cover.instrumenter, NULL, 0, NULL, 0);
    converse(&session, in);
}

static void run_trace(struct cursor in)
{
    struct instrument_session session CLEANUP(instrument_session_deinit);
    struct trace trace CLEANUP(trace_deinit);
    trace_init(&trace, &session);
    instrument_session_init(&session, &trace.instrumenter, NULL, 0, NULL, 0);
    name_patterns_add(&session.includes, "*", NULL);
    converse(&session, in);
    trace.instrumenter.finish(&trace.instrumenter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_cover(cursor_of(span_of(data, size)));
    run_trace(cursor_of(span_of(data, size)));
    return 0;
}
