#include "os/http.h"

#include "base/pattern.h"
#include "base/table.h"
#include <curl/curl.h>
#include <dlfcn.h>

enum {
    CONNECT_SECONDS = 15,
    STALL_SECONDS = 60,
    POST_SECONDS = 60,
    MAX_REDIRECTS = 10
};

// libcurl brings some thirty libraries with it, so it is loaded only when it is needed.
struct http_client {
    CURL *handle;
    CURL *(*easy_init)(void);
    CURLcode (*easy_setopt)(CURL *, CURLoption, ...);
    CURLcode (*easy_perform)(CURL *);
    CURLcode (*easy_getinfo)(CURL *, CURLINFO, ...);
    const char *(*easy_strerror)(CURLcode);
    void (*easy_cleanup)(CURL *);
    char detail[CURL_ERROR_SIZE];
};

struct transfer {
    const struct http_request *request;
    struct buffer *body;
    bool too_large;
};

#define LOAD(client, library, name) (*(void **)&(client)->name = dlsym(library, "curl_" #name))

static bool load_curl(struct http_client *client, struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library)
        return error_set(error, "using the network needs libcurl: %s", dlerror());
    if (!LOAD(client, library, easy_init) || !LOAD(client, library, easy_setopt) ||
        !LOAD(client, library, easy_perform) || !LOAD(client, library, easy_getinfo) ||
        !LOAD(client, library, easy_strerror) || !LOAD(client, library, easy_cleanup))
        return error_set(error, "cannot use libcurl: %s", dlerror());
    client->handle = client->easy_init();
    return client->handle || error_set(error, "libcurl did not start");
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->too_large = transfer->body->size + size * count > transfer->request->size_limit;
    if (transfer->too_large)
        return 0;
    buffer_append(transfer->body, bytes, size * count);
    return size * count;
}

static int tell_progress(void *context, curl_off_t total, curl_off_t received, curl_off_t to_send,
                         curl_off_t sent)
{
    (void)to_send;
    (void)sent;
    const struct http_request *request = ((const struct transfer *)context)->request;
    if (request->progress)
        request->progress(request->context, (uint64_t)received, (uint64_t)total);
    return 0;
}

// The variables that .NET and OpenSSL read. The curl program reads them, but libcurl does not.
static void choose_authorities(struct http_client *client)
{
    const char *file = getenv("SSL_CERT_FILE"), *folder = getenv("SSL_CERT_DIR");
    if (file && *file)
        client->easy_setopt(client->handle, CURLOPT_CAINFO, file);
    if (folder && *folder)
        client->easy_setopt(client->handle, CURLOPT_CAPATH, folder);
}

struct http_client *http_client_new(struct error *error)
{
    struct http_client *client = xcalloc(1, sizeof *client);
    if (!load_curl(client, error)) {
        free(client);
        return NULL;
    }
    choose_authorities(client);
    CURL *handle = client->handle;
    client->easy_setopt(handle, CURLOPT_USERAGENT, "clrlens/" CLRLENS_VERSION);
    client->easy_setopt(handle, CURLOPT_ERRORBUFFER, client->detail);
    client->easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    client->easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    client->easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    client->easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    client->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    client->easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    client->easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    client->easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    client->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, tell_progress);
    client->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    return client;
}

void http_client_free(struct http_client *client)
{
    if (client)
        client->easy_cleanup(client->handle);
    free(client);
}

static enum http_result judge(struct http_client *client, CURLcode code, struct error *error)
{
    long status = 0;
    client->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK && status == 200)
        return HTTP_RECEIVED;
    if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR) {
        error_format(error, "the server answered with HTTP status %ld", status);
        return status == 404 ? HTTP_NOT_FOUND : HTTP_FAILED;
    }
    error_format(error, "%s: %s",
                 status == 200 ? "the download was cut short" : "the request failed",
                 client->detail[0] ? client->detail : client->easy_strerror(code));
    return status ? HTTP_FAILED : HTTP_UNREACHABLE;
}

enum http_result http_get(struct http_client *client, const struct http_request *request,
                          struct buffer *body, struct error *error)
{
    bool secure = pattern_matches("https://*", request->url);
    struct transfer transfer = {request, body};
    struct curl_slist header = {(char *)request->header};
    CURL *handle = client->handle;
    client->easy_setopt(handle, CURLOPT_URL, request->url);
    // The option's newer form, by name, is missing from libcurl before 7.85.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    client->easy_setopt(handle, CURLOPT_REDIR_PROTOCOLS,
                        (long)(secure ? CURLPROTO_HTTPS : CURLPROTO_HTTP | CURLPROTO_HTTPS));
#pragma GCC diagnostic pop
    client->easy_setopt(handle, CURLOPT_HTTPHEADER, request->header ? &header : NULL);
    client->easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)request->size_limit);
    client->easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
    client->easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
    client->detail[0] = '\0';
    CURLcode code = client->easy_perform(handle);
    if (transfer.too_large || code == CURLE_FILESIZE_EXCEEDED) {
        error_format(error, "it is larger than the limit of %u MiB",
                     (unsigned)(request->size_limit >> 20));
        return HTTP_FAILED;
    }
    return judge(client, code, error);
}

static size_t keep_start(char *bytes, size_t size, size_t count, void *context)
{
    struct http_answer *answer = context;
    size_t used = strlen(answer->body);
    memcpy(answer->body + used, bytes, min_u64(size * count, sizeof answer->body - 1 - used));
    return size * count;
}

static int ask_cancelled(void *context, curl_off_t total, curl_off_t received, curl_off_t to_send,
                         curl_off_t sent)
{
    (void)total, (void)received, (void)to_send, (void)sent;
    const struct http_upload *upload = context;
    return upload->is_cancelled(upload->context);
}

bool http_post(struct http_client *client, const struct http_upload *upload,
               struct http_answer *answer, struct error *error)
{
    *answer = (struct http_answer){0};
    // The empty header keeps libcurl from waiting for "100 Continue".
    AUTO_ARRAY struct curl_slist *headers = NULL;
    arrput(headers, ((struct curl_slist){(char *)"Expect:"}));
    for (const char *const *header = upload->headers; *header; header++)
        arrput(headers, ((struct curl_slist){(char *)*header}));
    for (size_t i = 1; i < arrlenu(headers); i++)
        headers[i - 1].next = &headers[i];
    CURL *handle = client->handle;
    client->easy_setopt(handle, CURLOPT_URL, upload->url);
    client->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    client->easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L);
    client->easy_setopt(handle, CURLOPT_FAILONERROR, 0L);
    client->easy_setopt(handle, CURLOPT_TIMEOUT, (long)POST_SECONDS);
    client->easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    client->easy_setopt(handle, CURLOPT_USERNAME, upload->user);
    client->easy_setopt(handle, CURLOPT_PASSWORD, upload->password);
    client->easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload->body.size);
    client->easy_setopt(handle, CURLOPT_POSTFIELDS, upload->body.data);
    client->easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_start);
    client->easy_setopt(handle, CURLOPT_WRITEDATA, answer);
    client->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, ask_cancelled);
    client->easy_setopt(handle, CURLOPT_XFERINFODATA, upload);
    client->detail[0] = '\0';
    CURLcode code = client->easy_perform(handle);
    long status = 0;
    curl_off_t retry_after = 0;
    client->easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    client->easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    answer->status = (unsigned)status;
    answer->retry_after = retry_after > 0 ? (uint64_t)retry_after : 0;
    // A server may refuse, and hang up, before it has read the whole body.
    return status >= 200 ||
           error_set(error, "%s", client->detail[0] ? client->detail : client->easy_strerror(code));
}
