#include "views/push/server.h"

#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include "formats/json.h"
#include "os/clock.h"

#define PUSH_PATH "/push.v1.PusherService/Push"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// The names that Pyroscope's own clients read.
#define USER_VARIABLE "PYROSCOPE_BASIC_AUTH_USER"
#define PASSWORD_VARIABLE "PYROSCOPE_BASIC_AUTH_PASSWORD"
#define TOKEN_VARIABLE "PYROSCOPE_AUTH_TOKEN"
#define TENANT_VARIABLE "PYROSCOPE_TENANT_ID"

enum {
    MAX_RETRY_AFTER_SECONDS = 3600
};

static bool has_control(const char *text)
{
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == 0x7f)
            return true;
    return false;
}

// The address is never repeated in a message, in case it holds a secret.
bool push_check_url(const char *url, struct error *error)
{
    if ((!pattern_matches("http://?*", url) && !pattern_matches("https://?*", url)) ||
        strstr(url, ":///") || strchr(url, ' ') || has_control(url))
        return error_set(error, "give the server's address, such as http://localhost:4040");
    if (strchr(url, '@'))
        return error_set(error, "credentials in the address would show in the list of processes; "
                                "set " USER_VARIABLE " and " PASSWORD_VARIABLE);
    return !strpbrk(url, "?#") || error_set(error, "give the server's address without ? or #");
}

// A secret that came from a file often ends with that file's line break.
static bool read_variable(const char *name, char **value, struct error *error)
{
    const char *text = getenv(name);
    size_t size = text ? strlen(text) : 0;
    while (size && strchr("\r\n", text[size - 1]))
        size--;
    *value = size ? xasprintf("%.*s", (int)size, text) : NULL;
    return !size || !has_control(*value) || error_set(error, "%s holds a control character", name);
}

bool push_server_init(struct push_server *server, const char *url, struct error *error)
{
    *server = (struct push_server){0};
    AUTO_FREE char *tenant = NULL;
    if (!push_check_url(url, error) || !read_variable(USER_VARIABLE, &server->user, error) ||
        !read_variable(PASSWORD_VARIABLE, &server->password, error) ||
        !read_variable(TOKEN_VARIABLE, &server->token, error) ||
        !read_variable(TENANT_VARIABLE, &tenant, error))
        return false;
    if (!server->user != !server->password)
        return error_set(error, "set both " USER_VARIABLE " and " PASSWORD_VARIABLE ", or neither");
    if (server->user && server->token)
        return error_set(error, "set " USER_VARIABLE " or " TOKEN_VARIABLE ", but not both");

    size_t size = strlen(url);
    while (url[size - 1] == '/')
        size--;
    server->url =
        text_ends_with(url, PUSH_PATH) ? xstrdup(url) : xasprintf("%.*s" PUSH_PATH, (int)size, url);
    arrput(server->headers, xstrdup("Content-Type: application/proto"));
    arrput(server->headers, xstrdup("Connect-Protocol-Version: 1"));
    if (server->token)
        arrput(server->headers, xasprintf("Authorization: Bearer %s", server->token));
    if (tenant)
        arrput(server->headers, xasprintf("X-Scope-OrgID: %s", tenant));
    arrput(server->headers, NULL);
    server->client = http_client_new(error);
    return server->client;
}

void push_server_deinit(struct push_server *server)
{
    http_client_free(server->client);
    array_each (header, server->headers)
        free(*header);
    arrfree(server->headers);
    free(server->url);
    free(server->user);
    free(server->password);
    free(server->token);
}

// Basic authentication sends "user:password" in base 64, so any word as long as that is suspect.
static bool echoes_credentials(const struct push_server *server, const char *text)
{
    if (!server->user)
        return server->token && strstr(text, server->token);
    size_t encoded_size = ((strlen(server->user) + 1 + strlen(server->password)) * 4 + 2) / 3;
    for (const char *word = text; *word; word++)
        if (strspn(word, BASE64_DIGITS) >= encoded_size)
            return true;
    return strstr(text, server->password);
}

static const char *advice(const struct push_server *server, unsigned status)
{
    if (status == 401 || status == 403)
        return server->user ? "check " USER_VARIABLE ", " PASSWORD_VARIABLE " and " TENANT_VARIABLE
               : server->token ? "check " TOKEN_VARIABLE " and " TENANT_VARIABLE
                               : "set " USER_VARIABLE " and " PASSWORD_VARIABLE ", " TOKEN_VARIABLE
                                 " or " TENANT_VARIABLE;
    if (status / 100 == 3)
        return "redirects are not followed, so give the final address";
    if (status / 100 == 2 || status == 404 || status == 405 || status == 501)
        return "check that the address is that of a Pyroscope server";
    return NULL;
}

// Only the message of a Connect error is passed on: a proxy's page may quote the whole request.
static void explain(const struct push_server *server, const struct http_answer *answer,
                    struct error *reason)
{
    AUTO_JSON struct json_value *body = json_parse(span_of_string(answer->body), NULL);
    const char *detail = advice(server, answer->status);
    if (!detail) {
        detail = json_member_text(body, "message");
        if (detail && echoes_credentials(server, detail))
            detail = NULL;
    }
    error_format(reason, "HTTP status %u%s%s", answer->status, detail ? ": " : "",
                 detail ? detail : "");
}

struct push_outcome push_server_send(struct push_server *server, struct span request,
                                     bool (*is_cancelled)(void *), void *context)
{
    struct push_outcome outcome = {PUSH_UNREACHABLE};
    struct http_upload upload = {.url = server->url,
                                 .headers = (const char *const *)server->headers,
                                 .user = server->user,
                                 .password = server->password,
                                 .body = request,
                                 .is_cancelled = is_cancelled,
                                 .context = context};
    struct http_answer answer;
    if (!http_post(server->client, &upload, &answer, &outcome.reason))
        return outcome;
    unsigned status = outcome.status = answer.status;
    // The API answers with an empty message. Some other site may answer any request with a page.
    if (status / 100 == 2 && answer.body[strspn(answer.body, " \t\r\n")] != '<')
        outcome.kind = PUSH_ACCEPTED;
    else if (status == 408 || status == 429 || (status >= 500 && status != 501))
        outcome.kind = PUSH_BUSY;
    else
        outcome.kind = PUSH_REFUSED;
    outcome.retry_after = min_u64(answer.retry_after, MAX_RETRY_AFTER_SECONDS) * SECOND;
    if (outcome.kind != PUSH_ACCEPTED)
        explain(server, &answer, &outcome.reason);
    return outcome;
}
