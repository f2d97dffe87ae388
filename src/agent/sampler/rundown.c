#include "agent/sampler/rundown.h"

#include "agent/sampler/unload_hold.h"
#include "wire/diagnostics_port.h"

enum {
    // The runtime sends nothing until it has listed everything, and to give up is to end the hold.
    PATIENCE_SECONDS = 300,
    PART_SIZE = 64 * 1024, // to free a larger block would raise glibc's threshold for mmap
    MOST_PARTS = 16384
};

struct part {
    struct part *next;
    size_t size;
    uint8_t bytes[PART_SIZE];
};

static enum agent_trouble read_stream(os_file connection, struct part **end)
{
    for (size_t count = 0; count < MOST_PARTS; count++) {
        struct part *part = *end = malloc(sizeof *part);
        if (!part)
            return TROUBLE_LONG_RUNDOWN;
        part->next = NULL;
        end = &part->next;
        if (!port_receive(connection, part->bytes, PART_SIZE, PATIENCE_SECONDS, &part->size))
            return TROUBLE_NO_RUNDOWN;
        if (part->size < PART_SIZE)
            return TROUBLE_NONE;
    }
    return TROUBLE_LONG_RUNDOWN;
}

static bool start_and_stop(os_file for_start, struct span request, os_file *for_stop)
{
    uint64_t session;
    bool is_stopping = connection_send(for_start, request) &&
                       port_read_reply(for_start, PATIENCE_SECONDS, &session) == PORT_SUCCEEDED &&
                       connection_send(*for_stop, span_of(&session, sizeof session));
    // The server may need this very descriptor to accept the command.
    os_file_close(*for_stop);
    *for_stop = OS_NO_FILE;
    return is_stopping;
}

enum agent_trouble rundown_report(os_file for_start, struct span request, os_file *for_stop)
{
    if (!unload_hold_enter())
        return TROUBLE_INTERRUPTED;
    struct part *first = NULL;
    enum agent_trouble trouble = start_and_stop(for_start, request, for_stop)
                                     ? read_stream(for_start, &first)
                                     : TROUBLE_NO_RUNDOWN;
    unload_hold_leave();
    for (struct part *next; first; first = next) {
        struct {
            struct wire_header header;
            uint32_t size;
        } start = {outbox_header(RECORD_RUNDOWN_PART, 0), (uint32_t)first->size};
        if (!trouble && outbox_is_patient())
            outbox_post_with(span_of(&start, sizeof start.header + sizeof start.size),
                             span_of(first->bytes, first->size));
        next = first->next;
        free(first);
    }
    return trouble;
}
