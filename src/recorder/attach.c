#include "recorder/attach.h"

#include "base/utf.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/wait.h"
#include "wire/diagnostics_port.h"
#include "wire/records.h"
#include "wire/roles.h"

enum {
    PATIENCE_SECONDS = 30,
    RETRY_MS = 10,

    SLOTS_TAKEN = (int32_t)0x8013136a,
    RUNTIME_STARTING = (int32_t)0x80131371,
    NOT_YET_AVAILABLE = (int32_t)0x8013135b,
    UNKNOWN_COMMAND = (int32_t)0x80131385,
    NOT_SUPPORTED = (int32_t)0x80131515,
    NO_MEMORY = (int32_t)0x80070008, // which is what a thread that cannot start gives
    LIBRARY_NOT_LOADED = (int32_t)0x8007007e
};

bool attach_is_possible(const struct target *target, struct error *error)
{
    switch (target->state) {
    case TARGET_MISSING:
        return error_set(error, "there is no process %u; see 'clrlens ps'", target->pid);
    case TARGET_NOT_DOTNET:
        return error_set(error,
                         "process %u is not running .NET 8 or later, or has yet to start its "
                         "runtime; see 'clrlens ps'",
                         target->pid);
    case TARGET_FOREIGN:
        return error_set(error, "process %u belongs to user %s; run clrlens as that user, or %s",
                         target->pid, target->user, target_advice_for_rights);
    case TARGET_NO_DIAGNOSTICS:
        return error_set(error,
                         "process %u has diagnostics off; restart it without "
                         "DOTNET_EnableDiagnostics=0 or DOTNET_EnableDiagnostics_IPC=0%s",
                         target->pid, target_advice_for_diagnostics);
    default:
        return true;
    }
}

static void add_class_id(struct buffer *out, const char *text)
{
    // Where each byte's two digits are: the first three groups are little-endian.
    static const uint8_t places[] = {7, 5, 3, 1, 12, 10, 17, 15, 20, 22, 25, 27, 29, 31, 33, 35};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        buffer_u8(out,
                  (uint8_t)strtoul((char[]){text[places[i]], text[places[i] + 1], 0}, NULL, 16));
}

void port_add_text(struct buffer *payload, const char *text)
{
    struct buffer units AUTO_BUFFER = {0};
    for (struct cursor in = cursor_of(span_of_string(text)); cursor_remaining(&in);) {
        uint32_t code = utf8_read(&in);
        if (code > UINT16_MAX)
            buffer_u16(&units, (uint16_t)(0xd7c0 + (code >> 10)));
        buffer_u16(&units, (uint16_t)(code > UINT16_MAX ? 0xdc00 | (code & 0x3ff) : code));
    }
    buffer_u16(&units, 0);
    buffer_u32(payload, (uint32_t)units.size / 2);
    buffer_append(payload, units.data, units.size);
}

static bool ask(const struct target *target, const char *agent, const char *settings,
                int32_t *answer, struct error *error)
{
    struct buffer payload AUTO_BUFFER = {0};
    buffer_u32(&payload, PATIENCE_SECONDS * 1000);
    add_class_id(&payload, SAMPLER_CLASS_ID);
    port_add_text(&payload, agent);
    buffer_u32(&payload, (uint32_t)strlen(settings) + 1);
    buffer_append(&payload, settings, strlen(settings) + 1);
    os_file connection = target_connect(target, error);
    if (connection == OS_NO_FILE)
        return false;
    uint64_t result = 0;
    enum port_answer reply = port_send_header(connection, PORT_ATTACH_PROFILER, payload.size) &&
                                     connection_send(connection, buffer_span(&payload))
                                 ? port_read_reply(connection, PATIENCE_SECONDS, &result)
                                 : PORT_HUNG_UP;
    os_file_close(connection);
    *answer = (int32_t)result;
    if (reply == PORT_SILENT)
        return error_set(error, "its runtime did not answer in %d seconds; is it stopped?",
                         PATIENCE_SECONDS);
    return reply != PORT_HUNG_UP || error_set(error, "it hung up without an answer");
}

static bool ask_patiently(const struct target *target, const char *agent, const char *settings,
                          int32_t *answer, struct error *error)
{
    for (uint64_t deadline = clock_now() + PATIENCE_SECONDS * SECOND;
         ask(target, agent, settings, answer, error);) {
        bool may_pass = *answer == ATTACH_STOPPING || *answer == RUNTIME_STARTING ||
                        *answer == NOT_YET_AVAILABLE;
        if (!may_pass || clock_now() > deadline)
            return true;
        wait_for_any(&(struct wait_item){OS_NO_FILE}, 1, RETRY_MS);
    }
    return false;
}

static bool explain(int32_t answer, const char *agent, struct error *error)
{
    switch (answer) {
    case 0:
    case ATTACH_WOKEN:
        return true;
    case ATTACH_BUSY:
    case ATTACH_STOPPING:
        return error_set(error, "another clrlens is recording it; stop that one first");
    case ATTACH_UNREACHABLE:
        return error_set(error, "the agent could not connect back to clrlens; a security policy "
                                "may forbid it, or the process has no file descriptor to spare");
    case ATTACH_TROUBLED:
        return error_set(error, "the agent could not start");
    case NO_MEMORY:
        return error_set(error, NO_THREADS_MESSAGE);
    case SLOTS_TAKEN:
        return error_set(error, "other profilers occupy every slot that its runtime has for one");
    case ATTACH_FORBIDDEN:
        return error_set(error, "DOTNET_EnableDiagnostics_Profiler=0 keeps profilers out of it");
    case UNKNOWN_COMMAND:
    case NOT_SUPPORTED:
        return error_set(error, "its runtime takes no profiler, as Native AOT and Mono do not");
    case LIBRARY_NOT_LOADED:
        return error_set(
            error,
            "it could not load %s; that folder may be mounted noexec, or the "
            "process may be out of file descriptors, or use another C library or processor",
            agent);
    default:
        return error_set(error, "its runtime refused the agent with error 0x%08x",
                         (unsigned)answer);
    }
}

bool attach_agent(const struct target *target, const char *settings, struct error *error)
{
    AUTO_FREE char *agent = agent_library_path();
    if (!file_exists(agent))
        return error_set(error, "the agent library is missing: %s", agent);
    int32_t answer = LIBRARY_NOT_LOADED;
    if (target_sees_file(target, agent) && !ask_patiently(target, agent, settings, &answer, error))
        return false;
    if (answer != LIBRARY_NOT_LOADED)
        return explain(answer, agent, error);
    // It is in a container, or its user may not read our files.
    AUTO_FREE char *copy = target_copy_file(target, agent, error);
    return copy && ask_patiently(target, copy, settings, &answer, error) &&
           explain(answer, copy, error);
}
