// Plays a runtime's side of the diagnostics port, for the property test and the fuzzer.
#pragma once

#include "recorder/diagnostics_port.h"
#include <sys/socket.h>

// A call on which `answer` is waiting, and then the end of the stream. What does not fit in the
// socket is left out.
static inline struct port_call answered_call(struct span answer)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 ||
        send(ends[1], answer.data, answer.size, MSG_DONTWAIT) < 0)
        abort();
    os_file_close(ends[1]);
    return (struct port_call){ends[0]};
}
