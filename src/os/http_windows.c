#include "os/http.h"

#include "os/clock.h"
#include "os/system_windows.h"
#include "os/time_windows.h"
#include <ctype.h>
#include <wchar.h>
#include <wincrypt.h>
#include <winhttp.h>

enum {
    CONNECT_MS = 15000,
    STALL_MS = 60000,
    CANCEL_CHECK_MS = 1000,
    BLOCK_SIZE = 64 * 1024
};

struct http_client {
    HINTERNET session;
};

struct exchange {
    HINTERNET connection, request;
};

struct http_client *http_client_new(struct error *error)
{
    HINTERNET session = WinHttpOpen(L"clrlens/" CLRLENS_VERSION,
                                    WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, NULL, NULL, 0);
    if (!session) {
        error_set_system(error, "WinHTTP did not start");
        return NULL;
    }
    WinHttpSetTimeouts(session, CONNECT_MS, CONNECT_MS, STALL_MS, STALL_MS);
    struct http_client *client = xcalloc(1, sizeof *client);
    client->session = session;
    return client;
}

void http_client_free(struct http_client *client)
{
    if (client)
        WinHttpCloseHandle(client->session);
    free(client);
}

static void exchange_deinit(struct exchange *exchange)
{
    if (exchange->request)
        WinHttpCloseHandle(exchange->request);
    if (exchange->connection)
        WinHttpCloseHandle(exchange->connection);
    *exchange = (struct exchange){0};
}

static bool set_option(const struct exchange *exchange, DWORD option, DWORD value)
{
    return WinHttpSetOption(exchange->request, option, &value, sizeof value);
}

static bool add_header(const struct exchange *exchange, const char *header)
{
    AUTO_FREE wchar_t *wide = wide_of(header);
    return WinHttpAddRequestHeaders(exchange->request, wide, (DWORD)-1, WINHTTP_ADDREQ_FLAG_ADD);
}

static bool add_credentials(const struct exchange *exchange, const char *user, const char *password)
{
    AUTO_FREE char *pair = xasprintf("%s:%s", user, password ? password : "");
    DWORD size = (DWORD)strlen(pair) * 2 + 8;
    AUTO_FREE char *encoded = xcalloc(size, 1);
    CryptBinaryToStringA((const BYTE *)pair, (DWORD)strlen(pair),
                         CRYPT_STRING_BASE64 | CRYPT_STRING_NOCRLF, encoded, &size);
    AUTO_FREE char *header = xasprintf("Authorization: Basic %s", encoded);
    return add_header(exchange, header);
}

static char *part_of(const wchar_t *text, DWORD count)
{
    AUTO_FREE wchar_t *part = wmemcpy(xcalloc(count + 1, sizeof *part), text, count);
    AUTO_FREE char *escaped = narrow_of(part);
    char *plain = xcalloc(strlen(escaped) + 1, 1), *out = plain;
    for (const char *at = escaped; *at; at++) {
        bool is_escape = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        *out++ = is_escape ? (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16) : *at;
        at += is_escape ? 2 : 0;
    }
    return plain;
}

// WinHTTP follows redirects by default, but never from HTTPS to HTTP.
static bool exchange_init(struct exchange *exchange, struct http_client *client,
                          const wchar_t *verb, const char *url)
{
    AUTO_FREE wchar_t *wide = wide_of(url);
    wchar_t host[256];
    URL_COMPONENTS parts = {.dwStructSize = sizeof parts,
                            .lpszHostName = host,
                            .dwHostNameLength = COUNT_OF(host),
                            .dwUserNameLength = 1,
                            .dwPasswordLength = 1,
                            .dwUrlPathLength = 1};
    if (!WinHttpCrackUrl(wide, 0, 0, &parts) ||
        !(exchange->connection = WinHttpConnect(client->session, host, parts.nPort, 0)))
        return false;
    exchange->request = WinHttpOpenRequest(
        exchange->connection, verb, parts.dwUrlPathLength ? parts.lpszUrlPath : NULL, NULL, NULL,
        NULL, parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0);
    if (!exchange->request)
        return false;
    // A server must not be able to ask for the user's Windows credentials.
    set_option(exchange, WINHTTP_OPTION_AUTOLOGON_POLICY, WINHTTP_AUTOLOGON_SECURITY_LEVEL_HIGH);
    if (!parts.dwUserNameLength)
        return true;
    AUTO_FREE char *user = part_of(parts.lpszUserName, parts.dwUserNameLength);
    AUTO_FREE char *password =
        part_of(parts.dwPasswordLength ? parts.lpszPassword : L"", parts.dwPasswordLength);
    AUTO_FREE wchar_t *wide_user = wide_of(user);
    AUTO_FREE wchar_t *wide_password = wide_of(password);
    return WinHttpSetCredentials(exchange->request, WINHTTP_AUTH_TARGET_SERVER,
                                 WINHTTP_AUTH_SCHEME_BASIC, wide_user, wide_password, NULL);
}

static bool send_request(HINTERNET request, struct span body)
{
    return WinHttpSendRequest(request, NULL, 0, (void *)body.data, (DWORD)body.size,
                              (DWORD)body.size, 0) &&
           WinHttpReceiveResponse(request, NULL);
}

// 0 when it is absent, or no number.
static uint64_t number_in_header(HINTERNET request, DWORD header)
{
    wchar_t text[32];
    DWORD size = sizeof text;
    return WinHttpQueryHeaders(request, header, NULL, text, &size, NULL) ? wcstoull(text, NULL, 10)
                                                                         : 0;
}

// The header holds either the seconds or a date.
static uint64_t seconds_until_retry(HINTERNET request)
{
    wchar_t text[64] = L"";
    DWORD size = sizeof text;
    SYSTEMTIME date;
    FILETIME due;
    WinHttpQueryHeaders(request, WINHTTP_QUERY_RETRY_AFTER, NULL, text, &size, NULL);
    if (!iswalpha(*text) || !WinHttpTimeToSystemTime(text, &date) ||
        !SystemTimeToFileTime(&date, &due))
        return wcstoull(text, NULL, 10);
    uint64_t now = clock_unix_time() / SECOND;
    return max_u64(unix_time_of(due) / SECOND, now) - now;
}

static bool download(HINTERNET source, const struct http_request *request, struct buffer *body,
                     struct error *error)
{
    uint64_t total = number_in_header(source, WINHTTP_QUERY_CONTENT_LENGTH), received = 0;
    for (DWORD size = 1; size;) {
        if (max_u64(total, received) > request->size_limit)
            return error_set(error, "it is larger than the limit of %u MiB",
                             (unsigned)(request->size_limit >> 20));
        size = 0;
        bool has_read = WinHttpReadData(source, buffer_extend(body, BLOCK_SIZE), BLOCK_SIZE, &size);
        buffer_truncate(body, body->size - BLOCK_SIZE + size);
        if (!has_read)
            return error_set_system(error, "the download was cut short");
        received += size;
        if (request->progress)
            request->progress(request->context, received, total);
    }
    return received >= total || error_set(error, "the download was cut short");
}

enum http_result http_get(struct http_client *client, const struct http_request *request,
                          struct buffer *body, struct error *error)
{
    struct exchange exchange CLEANUP(exchange_deinit) = {0};
    if (!exchange_init(&exchange, client, L"GET", request->url) ||
        (request->header && !add_header(&exchange, request->header)) ||
        !send_request(exchange.request, (struct span){0})) {
        bool has_answered = GetLastError() == ERROR_WINHTTP_REDIRECT_FAILED;
        error_set_system(error, "the request failed");
        return has_answered ? HTTP_FAILED : HTTP_UNREACHABLE;
    }
    unsigned status = (unsigned)number_in_header(exchange.request, WINHTTP_QUERY_STATUS_CODE);
    if (status == HTTP_STATUS_OK)
        return download(exchange.request, request, body, error) ? HTTP_RECEIVED : HTTP_FAILED;
    error_format(error, "the server answered with HTTP status %u", status);
    return status == HTTP_STATUS_NOT_FOUND ? HTTP_NOT_FOUND : HTTP_FAILED;
}

// A call that blocks cannot be cancelled safely. So a post has a thread of its own, and owns all
// that it uses, since the caller may leave first.
struct post {
    _Atomic unsigned users;
    struct exchange exchange;
    struct buffer body;
    struct http_answer answer;
    DWORD failure;
};

static void post_release(struct post *post)
{
    if (--post->users)
        return;
    exchange_deinit(&post->exchange);
    buffer_deinit(&post->body);
    free(post);
}

static DWORD WINAPI run_post(void *argument)
{
    struct post *post = argument;
    HINTERNET request = post->exchange.request;
    DWORD size;
    if (send_request(request, buffer_span(&post->body))) {
        post->answer.status = (unsigned)number_in_header(request, WINHTTP_QUERY_STATUS_CODE);
        post->answer.retry_after = seconds_until_retry(request);
        WinHttpReadData(request, post->answer.body, sizeof post->answer.body - 1, &size);
    } else {
        post->failure = GetLastError();
    }
    post_release(post);
    return 0;
}

static bool prepare_post(struct exchange *exchange, struct http_client *client,
                         const struct http_upload *upload)
{
    bool is_ready = exchange_init(exchange, client, L"POST", upload->url) &&
                    set_option(exchange, WINHTTP_OPTION_DISABLE_FEATURE, WINHTTP_DISABLE_REDIRECTS);
    for (const char *const *header = upload->headers; is_ready && *header; header++)
        is_ready = add_header(exchange, *header);
    return is_ready && (!upload->user || add_credentials(exchange, upload->user, upload->password));
}

bool http_post(struct http_client *client, const struct http_upload *upload,
               struct http_answer *answer, struct error *error)
{
    *answer = (struct http_answer){0};
    struct post *post = xcalloc(1, sizeof *post);
    post->users = 2;
    buffer_append(&post->body, upload->body.data, upload->body.size);
    HANDLE thread AUTO_CLOSE = prepare_post(&post->exchange, client, upload)
                                   ? CreateThread(NULL, 0, run_post, post, 0, NULL)
                                   : NULL;
    if (!thread) {
        post->failure = GetLastError();
        post->users--;
    }
    bool is_cancelled = false;
    while (thread && !is_cancelled && WaitForSingleObject(thread, CANCEL_CHECK_MS) == WAIT_TIMEOUT)
        is_cancelled = upload->is_cancelled(upload->context);
    if (!is_cancelled)
        *answer = post->answer;
    SetLastError(is_cancelled ? ERROR_CANCELLED : post->failure);
    bool has_answer = answer->status || error_set_system(error, "%s", "");
    post_release(post);
    return has_answer;
}
