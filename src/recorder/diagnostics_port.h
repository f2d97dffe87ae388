// Commands to a runtime's diagnostics server, after ipc-protocol.md in dotnet/diagnostics.
#pragma once

#include "os/target.h"

enum port_command {
    PORT_STOP_TRACING = 0x0201,
    PORT_COLLECT_TRACING_2 = 0x0203,
    PORT_COLLECT_TRACING_4 = 0x0205,
    PORT_ATTACH_PROFILER = 0x0301
};

enum {
    PORT_PATIENCE_MS = 30000
};

// One command has one connection.
struct port_call {
    os_file connection;
    bool succeeded;
    uint64_t result;      // the number in the reply: an HRESULT, unless it is a session
    struct buffer stream; // what follows the reply
};

bool port_call_init(struct port_call *call, const struct target *target, enum port_command command,
                    struct span payload, struct error *error);
void port_call_deinit(struct port_call *call);

bool port_call_read_reply(struct port_call *call, struct error *error);
// Reads until the runtime hangs up.
bool port_call_read_stream(struct port_call *call, struct error *error);

void port_add_text(struct buffer *payload, const char *text);
