#include "recorder/instrument/trace.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/registers.h"
#include "os/ticks.h"
#include "recorder/image_verdict.h"
#include "recorder/instrument/probes.h"

// Without an assembly, only a pattern that starts with their namespaces reaches .NET's own modules.
static bool reaches(const struct name_pattern *pattern, const struct guest_module *module)
{
    return name_pattern_fits_assembly(pattern, module->name) &&
           (!module->is_platform || name_pattern_names_assembly(pattern) ||
            text_starts_with(pattern->name, "System.") ||
            text_starts_with(pattern->name, "Microsoft."));
}

static bool is_traced(struct instrument_session *session, const struct guest_module *module,
                      uint32_t token, struct buffer *name)
{
    if (!guest_module_body(module, token).size)
        return false;
    guest_module_method_name(module, token, name);
    bool is_included = false;
    array_each (pattern, session->includes)
        if (reaches(pattern, module) && name_pattern_match(pattern, buffer_text(name)))
            is_included = true;
    return !name_patterns_match(session->excludes, module->name, buffer_text(name)) && is_included;
}

static bool wants(struct instrumenter *self, struct guest_module *module)
{
    struct instrument_session *session = ((struct trace *)self)->session;
    bool is_reached = false;
    array_each (pattern, session->includes)
        is_reached |= reaches(pattern, module);
    if (name_patterns_match_assembly(session->excludes, module->name) || !is_reached)
        return false;
    AUTO_BUFFER struct buffer name = {0};
    for (uint32_t row = 1; row <= metadata_row_count(module->metadata, TABLE_METHOD_DEF); row++)
        if (is_traced(session, module, token_of(TABLE_METHOD_DEF, row), &name))
            return true;
    return false;
}

static uint32_t add_module(struct profile *profile, const struct plan_builder *plan)
{
    const struct guest_module *module = plan->module;
    struct profile_module row = {*module->path ? path_file_name(module->path) : module->name,
                                 module->path, managed_image_version(module->image),
                                 module->bytes.size, *managed_image_identity(module->image)};
    enum image_reason reason = image_reason_for(module->image, &(struct image_circumstances){0});
    if (reason == REASON_UNKNOWN || reason == REASON_NO_COMPOSITE) // it would have been used
        reason = plan->methods          ? REASON_INSTRUMENTED
                 : module->holds_copies ? REASON_HOLDS_COPIES
                                        : REASON_USED;
    row.image = image_verdict(profile, module->image, reason);
    return profile_add_module(profile, &row);
}

static void plan_module(struct instrumenter *self, struct plan_builder *plan)
{
    struct trace *trace = (struct trace *)self;
    struct guest_module *module = plan->module;
    AUTO_BUFFER struct buffer name = {0};
    for (uint32_t row = 1; row <= metadata_row_count(module->metadata, TABLE_METHOD_DEF); row++) {
        uint32_t token = token_of(TABLE_METHOD_DEF, row), id = (uint32_t)arrlenu(trace->methods);
        if (!is_traced(trace->session, module, token, &name))
            continue;
        if (id == MAX_TRACE_IDS)
            guest_module_refuse(module, token, "too many methods are traced already");
        else if (plan_begin_method(plan, token) && probes_trace(plan, id) && plan_end_method(plan))
            arrput(trace->methods, ((struct traced_method){module, token, plan->is_debuggable}));
    }
    arrput(trace->modules, add_module(&trace->profile, plan));
}

static void finish(struct instrumenter *self)
{
    struct trace *trace = (struct trace *)self;
    struct profile_info *info = &trace->profile.info;
    if (arrlenu(trace->profile.processes) > 1)
        info->program = trace->profile.processes[1].name;
    info->source = profile_string(&trace->profile, "trace");
    info->platform = profile_string(&trace->profile, platform_name());
    info->duration = clock_now() - trace->start_time;
    info->events = 1 << EVENT_CPU;
    info->has_calls = info->complete = true;
}

void trace_init(struct trace *trace, struct instrument_session *session)
{
    *trace = (struct trace){{MODE_TRACE, wants, plan_module, trace_collect, finish},
                            session,
                            .start_time = clock_now(),
                            .start_ticks = ticks_now()};
    profile_init(&trace->profile);
    trace->profile.info.start_unix_ns = clock_unix_time();
    while (arrlen(trace->methods) < FIRST_TRACE_ID)
        arrput(trace->methods, (struct traced_method){0});
}

void trace_deinit(struct trace *trace)
{
    profile_deinit(&trace->profile);
    arrfree(trace->methods);
    arrfree(trace->modules);
}
