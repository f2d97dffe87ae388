// A stream of bytes to a runtime's diagnostics server. Safe in the agent.
#pragma once

#include "os/file.h"

// For a few bytes, which never wait for room.
bool connection_send(os_file connection, struct span bytes);
// Returns when it is safe to connect again, after bytes were sent on this one.
void connection_await_acceptance(os_file connection);
// Takes what has come, which is nothing if the server has hung up. False after `timeout_ms`.
bool connection_receive(os_file connection, void *storage, size_t capacity, int timeout_ms,
                        size_t *size);
