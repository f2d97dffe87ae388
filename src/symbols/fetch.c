#include "symbols/fetch.h"

#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include "os/file.h"
#include "os/http.h"
#include "symbols/source.h"
#include "symbols/source_link.h"
#include "symbols/source_text.h"

static const uint64_t max_symbol_file_size = (uint64_t)2 << 30;

struct silent_host {
    char *key;
    bool value;
};

struct fetcher {
    const struct search_path *search;
    struct fetch_listener listener;
    struct http_client *client;
    struct silent_host *silent; // stb_ds table: waiting for these again would be in vain
};

struct fetcher *fetcher_new(const struct search_path *search, struct fetch_listener listener,
                            struct error *error)
{
    struct http_client *client = http_client_new(error);
    if (!client)
        return NULL;
    struct fetcher *fetcher = xcalloc(1, sizeof *fetcher);
    *fetcher = (struct fetcher){search, listener, client};
    sh_new_arena(fetcher->silent);
    return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
    if (!fetcher)
        return;
    http_client_free(fetcher->client);
    shfree(fetcher->silent);
    free(fetcher);
}

// What lies between the scheme and the path.
static struct span url_authority(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *start = scheme_end ? scheme_end + 3 : url;
    return span_of(start, strcspn(start, "/"));
}

// Also drops the query, where a signed URL has its token.
static void append_without_secrets(struct buffer *out, const char *url)
{
    struct span authority = url_authority(url);
    const char *start = (const char *)authority.data, *host = start + authority.size;
    while (host > start && host[-1] != '@')
        host--;
    buffer_append(out, url, (size_t)(start - url));
    buffer_append(out, host, strcspn(host, "?"));
}

static enum fetch_outcome fail(struct fetcher *fetcher, const char *url, const char *reason)
{
    AUTO_BUFFER struct buffer words = {0};
    append_without_secrets(&words, url);
    buffer_printf(&words, ": %s", reason);
    fetcher->listener.problem(fetcher->listener.context, buffer_text(&words));
    return FETCH_FAILED;
}

// Gives FETCH_STORED when `body` holds the whole answer.
static enum fetch_outcome download(struct fetcher *fetcher, struct http_request request,
                                   struct buffer *body)
{
    if (!pattern_matches("https://*", request.url) && !pattern_matches("http://*", request.url))
        return fail(fetcher, request.url, "only http and https addresses are downloaded");
    struct span authority = url_authority(request.url);
    AUTO_FREE char *host = xasprintf("%.*s", (int)authority.size, (const char *)authority.data);
    if (shgeti(fetcher->silent, host) >= 0)
        return FETCH_FAILED;
    request.progress = fetcher->listener.progress;
    request.context = fetcher->listener.context;
    struct error error;
    enum http_result result = http_get(fetcher->client, &request, body, &error);
    if (result == HTTP_UNREACHABLE)
        shput(fetcher->silent, host, true);
    if (result == HTTP_RECEIVED || result == HTTP_NOT_FOUND)
        return result == HTTP_RECEIVED ? FETCH_STORED : FETCH_ABSENT;
    return fail(fetcher, request.url, error.message);
}

static enum fetch_outcome store(struct fetcher *fetcher, const char *url, const char *path,
                                struct span bytes)
{
    if (!path)
        return fail(fetcher, url, "there is no cache folder; set CLRLENS_CACHE");
    AUTO_FREE char *folder = path_folder(path);
    struct error error;
    if (!folder_create(folder, &error) || !file_write(path, bytes, &error))
        return fail(fetcher, url, error.message);
    return FETCH_STORED;
}

static void append_request(const struct symbol_place *server, const struct wanted_file *wanted,
                           struct buffer *url)
{
    buffer_printf(url, "%s/", server->location);
    url_append_path(url, wanted->key);
}

void fetch_describe_request(const struct symbol_place *server, const struct wanted_file *wanted,
                            struct buffer *url)
{
    AUTO_BUFFER struct buffer full = {0};
    append_request(server, wanted, &full);
    append_without_secrets(url, buffer_text(&full));
}

// NuGet's server wants the checksum. It comes from a file, so it must not be able to end the
// header.
static char *checksum_header(const struct module_identity *identity)
{
    static const char allowed[] = "0123456789abcdef:ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *checksum = identity->pdb_checksum;
    bool usable = *checksum && checksum[strspn(checksum, allowed)] == '\0';
    return usable ? xasprintf("SymbolChecksum: %s", checksum) : NULL;
}

static enum fetch_outcome ask_server(struct fetcher *fetcher, const struct symbol_place *server,
                                     const struct module_identity *identity,
                                     const struct wanted_file *wanted, struct buffer *stored)
{
    AUTO_BUFFER struct buffer url = {0};
    AUTO_BUFFER struct buffer body = {0};
    append_request(server, wanted, &url);
    AUTO_FREE char *header = checksum_header(identity);
    enum fetch_outcome outcome =
        download(fetcher, (struct http_request){url.data, header, max_symbol_file_size}, &body);
    if (outcome != FETCH_STORED)
        return outcome;
    CLEANUP(portable_pdb_deinit) struct portable_pdb pdb = {0};
    struct error error;
    if (wanted_check(identity, buffer_span(&body), &pdb, &error) != ATTEMPT_MATCHED)
        return fail(fetcher, url.data, error.message);
    AUTO_FREE char *path = *server->cache ? xasprintf("%s/%s", server->cache, wanted->key) : NULL;
    outcome = store(fetcher, url.data, path, buffer_span(&body));
    if (outcome == FETCH_STORED)
        buffer_string(stored, path);
    return outcome;
}

enum fetch_outcome fetch_symbol_file(struct fetcher *fetcher,
                                     const struct module_identity *identity,
                                     const struct wanted_file *wanted, struct buffer *stored)
{
    enum fetch_outcome overall = FETCH_ABSENT;
    array_each (place, fetcher->search->places) {
        if (!place->cache || !wanted->key)
            continue;
        enum fetch_outcome outcome = ask_server(fetcher, place, identity, wanted, stored);
        if (outcome == FETCH_STORED)
            return outcome;
        if (outcome == FETCH_FAILED)
            overall = outcome;
    }
    return overall;
}

enum fetch_outcome fetch_source(struct fetcher *fetcher, const char *url, const char *hash)
{
    AUTO_BUFFER struct buffer body = {0};
    enum fetch_outcome outcome =
        download(fetcher, (struct http_request){url, NULL, MAX_SOURCE_SIZE}, &body);
    if (outcome != FETCH_STORED)
        return outcome;
    if (!source_text_matches(buffer_span(&body), hash))
        return fail(fetcher, url, "it differs from the file that was compiled");
    AUTO_FREE char *path = source_cache_path(fetcher->search, hash);
    return store(fetcher, url, path, buffer_span(&body));
}
