// A private connection between an agent and the recorder, which carries whole messages, each with
// an open file if wanted. Nothing here allocates or raises a signal, so the agent may use it.
#pragma once

#include "os/file.h"

enum {
    CHANNEL_MAX_MESSAGE = 64 * 1024,
    CHANNEL_SECRET_SIZE = 32,
    CHANNEL_ADDRESS_SIZE = 256,
    WAIT_FOREVER = -1
};

// What else the system needs, if anything.
struct listener_state;
struct channel_state;

struct channel_listener {
    os_file handle; // ready when an agent is waiting
    struct listener_state *state;
    char secret[CHANNEL_SECRET_SIZE + 1];
    char address[CHANNEL_ADDRESS_SIZE]; // holds the secret: give it to agents alone
    char path[CHANNEL_ADDRESS_SIZE];    // of its file, if it has one
};

struct channel {
    os_file handle; // ready when a message is waiting, or the peer has gone
    uint32_t peer_pid;
    const char *awaited_secret; // until the peer has proved itself
    struct channel_state *state;
};

bool channel_listener_init(struct channel_listener *listener, struct error *error);
// For an agent that shares only a folder with us, which it calls `there`.
bool channel_listener_init_in(struct channel_listener *listener, const char *here,
                              const char *there, struct error *error);
// Channels that it has accepted stay open.
void channel_listener_deinit(struct channel_listener *listener);

// Never waits. The listener must outlive the channel.
bool channel_accept(struct channel_listener *listener, struct channel *channel);
// Never waits, and fails when the listener is gone or is not who the address says.
bool channel_connect(const char *address, struct channel *channel);
void channel_deinit(struct channel *channel);

// Never waits: false when the peer is gone or far behind. Any thread, and a signal handler, may
// send. The message is not empty. The caller still owns `attachment`, which may be OS_NO_FILE.
bool channel_send(const struct channel *channel, struct span message, os_file attachment);

enum channel_result {
    CHANNEL_MESSAGE,
    CHANNEL_NOTHING,
    CHANNEL_CLOSED
};

struct channel_message {
    struct span bytes;  // inside the caller's storage
    os_file attachment; // the caller closes it; may be OS_NO_FILE
};

enum channel_result channel_receive(struct channel *channel, int timeout_ms, void *storage,
                                    size_t capacity, struct channel_message *message);
