// What the two ends of a channel share on Windows, where it is a named pipe of messages.
//
// The address is "PID:TRUST:SECRET:NAME". Anyone can see the pipe's name, and take it over once the
// recorder has gone. So the agent proves itself with the secret, and checks the recorder's PID.
#pragma once

#include "os/channel.h"
#include "os/system_windows.h"

#define PIPE_PREFIX "\\\\.\\pipe\\"

// A handle has to be copied from one process to the other, by one that has rights over both. An
// agent that the recorder launched does that itself, so its files arrive even if it ends at once.
// An attached agent may be another user's, and its word for a handle of ours would not do.
enum trust {
    TRUST_SAME_USER = 'S',
    TRUST_NONE = 'N'
};

// A listener that any user's process may reach, given the address.
bool channel_listener_init_for_anyone(struct channel_listener *listener, struct error *error);

// Takes over `pipe`, even on failure.
bool channel_init(struct channel *channel, HANDLE pipe, bool is_recorder, enum trust trust);
