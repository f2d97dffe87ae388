// Plays a runtime's side of the diagnostics port, for the property test and the fuzzer.
#pragma once

#include "wire/diagnostics_port.h"
#include <sys/socket.h>

// Reads a reply from a connection on which `answer` is waiting, and then the end of the stream.
static inline enum port_answer read_answer(struct span answer, uint64_t *result)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        send(ends[1], answer.data, answer.size, MSG_DONTWAIT) < 0)
        abort();
    os_file_close(ends[1]);
    enum port_answer reply = port_read_reply(ends[0], 1, result);
    os_file_close(ends[0]);
    return reply;
}
