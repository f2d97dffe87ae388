// Downloads and uploads over HTTP and HTTPS, through the system's proxy settings.
#pragma once

#include "base/buffer.h"

enum http_result {
    HTTP_RECEIVED,
    HTTP_NOT_FOUND,
    HTTP_FAILED,     // this request did; another may not
    HTTP_UNREACHABLE // the server did not answer at all
};

struct http_request {
    const char *url;
    const char *header; // one extra "Name: value", or NULL
    uint64_t size_limit;
    // May be NULL. `total` is 0 while unknown.
    void (*progress)(void *context, uint64_t received, uint64_t total);
    void *context;
};

// Keeps connections open between requests.
struct http_client;

// NULL when the system's HTTP library cannot be loaded.
struct http_client *http_client_new(struct error *error);
void http_client_free(struct http_client *client);

// The address is an http or https one. Follows redirects, but never from HTTPS to HTTP.
// `error` is set for all but HTTP_RECEIVED.
enum http_result http_get(struct http_client *client, const struct http_request *request,
                          struct buffer *body, struct error *error);

struct http_upload {
    const char *url;
    const char *const *headers;  // each "Name: value"; ends with NULL
    const char *user, *password; // for basic authentication, or NULL
    struct span body;
    // Asked about once a second, on the calling thread. True ends the request.
    bool (*is_cancelled)(void *context);
    void *context;
};

struct http_answer {
    unsigned status;
    uint64_t retry_after; // seconds; 0 when the server named no time
    char body[1024];      // its start, with a NUL after it
};

// Follows no redirect, so credentials reach only `url`. False when no answer came. Any thread may
// call it. A client that has posted is no longer fit for http_get.
bool http_post(struct http_client *client, const struct http_upload *upload,
               struct http_answer *answer, struct error *error);
