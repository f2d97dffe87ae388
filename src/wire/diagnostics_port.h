// Commands to a runtime's diagnostics server, after ipc-protocol.md in dotnet/diagnostics. One
// command has one connection. Safe in the agent.
#pragma once

#include "os/connection.h"

enum port_command {
    PORT_STOP_TRACING = 0x0201,
    PORT_COLLECT_TRACING_2 = 0x0203,
    PORT_COLLECT_TRACING_4 = 0x0205,
    PORT_ATTACH_PROFILER = 0x0301
};

enum port_answer {
    PORT_SILENT,
    PORT_HUNG_UP,
    PORT_FAILED,
    PORT_SUCCEEDED
};

// The server acts on the command once its payload has followed.
bool port_send_header(os_file connection, enum port_command command, size_t payload_size);
// `result` is the number in the reply: an HRESULT, unless it is a session.
enum port_answer port_read_reply(os_file connection, unsigned patience_seconds, uint64_t *result);
// Fills `storage`, unless the server hangs up first. False if it is silent for too long.
bool port_receive(os_file connection, void *storage, size_t capacity, unsigned patience_seconds,
                  size_t *size);
