// Downloads symbol files and source into the cache.
// A file enters the cache in one rename, after it has been checked, so readers and other fetches
// need no lock.
#pragma once

#include "symbols/search_path.h"
#include "symbols/wanted.h"

enum fetch_outcome {
    FETCH_STORED,
    FETCH_ABSENT, // every server said that it has no such file
    FETCH_FAILED
};

struct fetch_listener {
    // `total` is 0 while unknown.
    void (*progress)(void *context, uint64_t received, uint64_t total);
    // Called for each request that failed, other than by a plain "not found".
    void (*problem)(void *context, const char *words);
    void *context;
};

struct fetcher;

// `search` must outlive the result. NULL when this system cannot download.
struct fetcher *fetcher_new(const struct search_path *search, struct fetch_listener listener,
                            struct error *error);
void fetcher_free(struct fetcher *fetcher);

// Asks each server in turn, and appends the path of the stored file to `stored`.
enum fetch_outcome fetch_symbol_file(struct fetcher *fetcher,
                                     const struct module_identity *identity,
                                     const struct wanted_file *wanted, struct buffer *stored);

// Keeps the file only if it has this hash.
enum fetch_outcome fetch_source(struct fetcher *fetcher, const char *url, const char *hash);

// Appends where a server would have the file, less any user name and password.
void fetch_describe_request(const struct symbol_place *server, const struct wanted_file *wanted,
                            struct buffer *url);
