#include "recorder/rundown.h"

#include "formats/method_flags.h"
#include "profile/nettrace/stream.h"
#include "recorder/attach.h"
#include "wire/diagnostics_port.h"

// From ClrEtwAll.man in dotnet/runtime.
enum {
    BUFFER_MEGABYTES = 1024, // only what is used is allocated
    FORMAT_NETTRACE = 1,
    KEYWORDS_JIT_RUNDOWN = 0x110,
    FIRST_WITH_RUNDOWN_KEYWORDS = 9,

    METHOD_LISTED = 144
};

// The agent sends the payload.
static bool begin_command(struct agent_link *agent, const struct target *target,
                          enum port_command command, struct span payload, struct error *error)
{
    os_file port = target_connect(target, error);
    if (port == OS_NO_FILE)
        return false;
    // A stop's payload is the session, which only the agent will know. The server turns to that
    // command only once the start is done.
    if (command == PORT_STOP_TRACING)
        port_send_header(port, command, sizeof(uint64_t));
    else if (port_send_header(port, command, payload.size))
        connection_await_acceptance(port);
    return agent_link_hand_over(agent, RECORD_PORT, payload, port) ||
           error_set(error, "cannot pass a connection to the agent");
}

bool rundown_request(struct agent_link *agent, const struct target *target, struct error *error)
{
    bool can_choose = agent->runtime->hello.major >= FIRST_WITH_RUNDOWN_KEYWORDS;
    struct buffer payload AUTO_BUFFER = {0};
    buffer_u32(&payload, BUFFER_MEGABYTES);
    buffer_u32(&payload, FORMAT_NETTRACE);
    if (can_choose)
        buffer_u64(&payload, KEYWORDS_JIT_RUNDOWN);
    buffer_u8(&payload, !can_choose); // whether to take stacks; before, whether to run down
    // A session needs a provider, and this one is silent: keywords, level, name and filter.
    buffer_u32(&payload, 1);
    buffer_u64(&payload, 0);
    buffer_u32(&payload, 0);
    port_add_text(&payload, "clrlens");
    buffer_u32(&payload, 0);
    return begin_command(agent, target,
                         can_choose ? PORT_COLLECT_TRACING_4 : PORT_COLLECT_TRACING_2,
                         buffer_span(&payload), error) &&
           begin_command(agent, target, PORT_STOP_TRACING, (struct span){0}, error);
}

static void add_part(struct buffer *out, struct span bytes)
{
    buffer_u32(out, (uint32_t)bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

// The agent cannot ask the runtime about one, which may be freed at any moment.
static void describe_dynamic_method(uint64_t module, struct cursor *names, struct buffer *out)
{
    trace_read_string(names); // the class
    buffer_u8(out, DESCRIBED_DYNAMIC);
    buffer_u64(out, module);
    add_part(out, trace_read_string(names));
    add_part(out, (struct span){0});
}

static void list_method(void *list, struct trace_event *event)
{
    struct cursor *in = &event->payload;
    struct wire_code code = {.function = cursor_u64(in)};
    uint64_t module = cursor_u64(in);
    code.start = cursor_u64(in);
    code.size = cursor_u32(in);
    cursor_u32(in); // the token
    uint32_t flags = cursor_u32(in);
    code.tier = method_flags_say_optimized(flags) ? TIER_OPTIMIZED : TIER_UNOPTIMIZED;
    if (event->provider != PROVIDER_RUNDOWN || event->id != METHOD_LISTED || in->failed ||
        !code.function || !(flags & METHOD_IS_JITTED))
        return;

    struct buffer description AUTO_BUFFER = {0};
    if (flags & METHOD_IS_DYNAMIC)
        describe_dynamic_method(module, in, &description);
    buffer_append(list, &code, sizeof code);
    add_part(list, buffer_span(&description));
}

bool rundown_list_code(struct span trace, struct buffer *list, struct error *error)
{
    struct trace_stream stream CLEANUP(trace_stream_deinit) = {0};
    struct buffer entries AUTO_BUFFER = {0};
    if (!trace_stream_init(&stream, trace, NULL) ||
        trace_stream_read(&stream, list_method, &entries, NULL) != TRACE_WHOLE)
        return error_set(error, "its runtime did not list all of its code");
    add_part(list, buffer_span(&entries));
    return true;
}

bool rundown_answer(struct agent_link *agent, struct error *error)
{
    struct buffer list AUTO_BUFFER = {0};
    agent->runtime->awaits_code_list = false;
    if (!rundown_list_code(buffer_span(&agent->runtime->rundown), &list, error))
        return false;
    buffer_deinit(&agent->runtime->rundown);
    return agent_link_hand_over(agent, RECORD_DESCRIBE_CODE, (struct span){0},
                                memory_file_of(buffer_span(&list))) ||
           error_set(error, "cannot share memory with the agent; is file size limited?");
}
