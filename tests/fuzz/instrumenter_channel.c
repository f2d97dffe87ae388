// The input is parts: the start of a process's arena, then its messages, each after the number of
// its attachment. `cover --counts` and `trace` are both given all of it.
#include "support/attachment.h"
#include "support/fuzz.h"
#include "support/instrument_sessions.h"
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

static void converse(struct instrument_session *session, struct span input)
{
    struct cursor in = cursor_of(input);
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    with_cover_session(true, converse, span_of(data, size));
    with_trace_session(converse, span_of(data, size));
    return 0;
}
