#include "os/connection.h"

#include "os/wait.h"
#include <sys/socket.h>

bool connection_send(os_file connection, struct span bytes)
{
    return send((int)connection, bytes.data, bytes.size, MSG_NOSIGNAL) == (ssize_t)bytes.size;
}

// Connections queue.
void connection_await_acceptance(os_file connection)
{
    (void)connection;
}

bool connection_receive(os_file connection, void *storage, size_t capacity, int timeout_ms,
                        size_t *size)
{
    if (!wait_for_any(&(struct wait_item){connection}, 1, timeout_ms))
        return false;
    ssize_t received = recv((int)connection, storage, capacity, 0);
    *size = received > 0 ? (size_t)received : 0;
    return true;
}
