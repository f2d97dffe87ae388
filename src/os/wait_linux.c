#include "os/wait.h"

#include "os/clock.h"
#include <errno.h>
#include <poll.h>

bool wait_for_any(struct wait_item *items, size_t count, int timeout_ms)
{
    struct pollfd few[16];
    struct pollfd *polled = count <= COUNT_OF(few) ? few : malloc(count * sizeof *polled);
    if (!polled)
        return false;
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = (int)items[i].handle, .events = POLLIN};

    uint64_t deadline = clock_now() + (uint64_t)timeout_ms * MILLISECOND;
    int ready;
    while ((ready = poll(polled, count, timeout_ms)) < 0 && errno == EINTR)
        if (timeout_ms > 0)
            timeout_ms = (int)((deadline - min_u64(clock_now(), deadline)) / MILLISECOND);

    for (size_t i = 0; i < count; i++)
        items[i].ready = ready > 0 && polled[i].revents;
    if (polled != few)
        free(polled);
    return ready > 0;
}
