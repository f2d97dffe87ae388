// One Pyroscope server: its address, its credentials, and what its answers mean.
// No message from here holds a credential.
#pragma once

#include "os/http.h"

struct push_server {
    struct http_client *client;
    char *url;
    char *user, *password, *token; // each may be NULL
    char **headers;                // stb_ds array that ends with NULL
};

bool push_check_url(const char *url, struct error *error);

// Reads the credentials from the environment. Call push_server_deinit after a failure too.
bool push_server_init(struct push_server *server, const char *url, struct error *error);
void push_server_deinit(struct push_server *server);

struct push_outcome {
    enum {
        PUSH_ACCEPTED,
        PUSH_REFUSED,    // the same request would be refused again
        PUSH_BUSY,       // throttled, or a fault of the server's
        PUSH_UNREACHABLE // no answer
    } kind;
    unsigned status;
    uint64_t retry_after; // nanoseconds, or 0
    struct error reason;
};

// `is_cancelled` is as in struct http_upload.
struct push_outcome push_server_send(struct push_server *server, struct span request,
                                     bool (*is_cancelled)(void *), void *context);
