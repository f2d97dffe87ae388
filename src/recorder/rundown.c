#include "recorder/rundown.h"

#include "formats/method_flags.h"
#include "profile/nettrace/stream.h"
#include "recorder/diagnostics_port.h"

// From ClrEtwAll.man in dotnet/runtime.
enum {
    BUFFER_MEGABYTES = 1024, // only what is used is allocated
    FORMAT_NETTRACE = 1,
    KEYWORD_GC = 0x1,
    KEYWORDS_JIT_RUNDOWN = 0x110,
    LEVEL_INFORMATIONAL = 4,
    FIRST_WITH_RUNDOWN_KEYWORDS = 9,

    METHOD_LISTED = 144
};

static bool start_session(struct port_call *call, const struct target *target, bool can_choose,
                          struct error *error)
{
    struct buffer payload AUTO_BUFFER = {0};
    buffer_u32(&payload, BUFFER_MEGABYTES);
    buffer_u32(&payload, FORMAT_NETTRACE);
    if (can_choose)
        buffer_u64(&payload, KEYWORDS_JIT_RUNDOWN);
    buffer_u8(&payload, !can_choose); // whether to take stacks; before, whether to run down
    // If we are killed, the runtime ends the session when it has an event that it cannot send.
    buffer_u32(&payload, 1);
    buffer_u64(&payload, KEYWORD_GC);
    buffer_u32(&payload, LEVEL_INFORMATIONAL);
    port_add_text(&payload, "Microsoft-Windows-DotNETRuntime");
    buffer_u32(&payload, 0);
    return port_call_init(call, target,
                          can_choose ? PORT_COLLECT_TRACING_4 : PORT_COLLECT_TRACING_2,
                          buffer_span(&payload), error) &&
           port_call_read_reply(call, error) &&
           (call->succeeded ||
            error_set(error, "its runtime refused an event session with error 0x%08x",
                      (unsigned)call->result));
}

bool rundown_take(const struct target *target, uint16_t runtime_major, struct buffer *trace,
                  struct error *error)
{
    struct port_call session CLEANUP(port_call_deinit);
    if (!start_session(&session, target, runtime_major >= FIRST_WITH_RUNDOWN_KEYWORDS, error))
        return false;
    // The runtime answers this only when the whole rundown has been read.
    struct port_call stop CLEANUP(port_call_deinit);
    if (!port_call_init(&stop, target, PORT_STOP_TRACING,
                        span_of(&session.result, sizeof session.result), error) ||
        !port_call_read_stream(&session, error) || !port_call_read_reply(&stop, error))
        return false;
    *trace = session.stream;
    session.stream = (struct buffer){0};
    return true;
}

struct listing {
    struct process *process;
    struct buffer *list;
};

static void add_part(struct buffer *out, struct span bytes)
{
    buffer_u32(out, (uint32_t)bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

// As the agent would, but only an emitted method has its class's arguments and its signature.
static void describe(const struct module_row *row, uint64_t module, uint32_t token,
                     struct cursor *names, struct buffer *out)
{
    struct span type = trace_read_string(names), name = trace_read_string(names);
    buffer_u8(out, !row ? DESCRIBED_DYNAMIC : row->binary ? DESCRIBED_METHOD : DESCRIBED_LISTED);
    buffer_u64(out, module);
    if (row && row->binary) {
        buffer_u32(out, token);
        buffer_u16(out, 0);
        return;
    }
    if (row)
        add_part(out, type);
    add_part(out, name);
    add_part(out, row ? trace_read_string(names) : (struct span){0});
}

static void list_method(void *context, struct trace_event *event)
{
    const struct listing *listing = context;
    struct cursor *in = &event->payload;
    struct wire_earlier_code code = {.function = cursor_u64(in)};
    uint64_t module = cursor_u64(in);
    code.start = cursor_u64(in);
    code.size = cursor_u32(in);
    uint32_t token = cursor_u32(in), flags = cursor_u32(in);
    code.is_dynamic = flags & METHOD_IS_DYNAMIC;
    code.tier = method_flags_say_optimized(flags) ? TIER_OPTIMIZED : TIER_UNOPTIMIZED;
    const struct module_row *row =
        code.is_dynamic ? NULL : code_map_module(listing->process->map, module);
    if (event->provider != PROVIDER_RUNDOWN || event->id != METHOD_LISTED || in->failed ||
        !(flags & METHOD_IS_JITTED) || (!row && !code.is_dynamic))
        return;

    struct buffer description AUTO_BUFFER = {0};
    if (code.is_dynamic || code_map_is_collectible(listing->process->map, module) ||
        (flags & METHOD_IS_GENERIC))
        describe(row, module, token, in, &description);
    buffer_append(listing->list, &code, sizeof code);
    add_part(listing->list, buffer_span(&description));
}

bool rundown_list_code(struct span trace, struct process *process, struct buffer *list,
                       struct error *error)
{
    struct trace_stream stream CLEANUP(trace_stream_deinit) = {0};
    return (trace_stream_init(&stream, trace, NULL) &&
            trace_stream_read(&stream, list_method, &(struct listing){process, list}, NULL) ==
                TRACE_WHOLE) ||
           error_set(error, "its runtime did not list all of its code");
}
