// The sampling role's answers to the runtime's callbacks.
#include "agent/sampler/sampler.h"

#include "agent/role.h"
#include "agent/sampler/unload_hold.h"
#include "os/guest.h"
#include "os/guest_stack.h"
#include "wire/roles.h"

enum {
    GC_INDUCED = 1
};

static bool is_resident;

static hresult on_initialize(void *self, struct com_object *unknown)
{
    (void)self;
    KEEP_ERRNO;
    const char *settings = getenv(SAMPLER_VARIABLE);
    if (!settings || is_resident)
        return CLR_CANCEL_ACTIVATION;
    sampler.info = clr_profiler_info(unknown);
    is_resident = life_cycle_begin(settings, false) == CLR_OK && life_cycle_watch();
    return is_resident ? CLR_OK : CLR_CANCEL_ACTIVATION;
}

// The runtime takes each attach for a new profiler. A later one wakes the first and then declines
// to stay, so the way in is always the diagnostics socket, which only the owner and root may use.
static hresult on_attach(void *self, struct com_object *unknown, const char *settings,
                         uint32_t size)
{
    (void)self;
    if (!size || settings[size - 1])
        return ATTACH_UNREACHABLE;
    // The runtime itself heeds this only as it starts.
    if (runtime_setting_is_off("EnableDiagnostics_Profiler"))
        return ATTACH_FORBIDDEN;
    if (!is_resident)
        sampler.info = clr_profiler_info(unknown);
    hresult answer = life_cycle_begin(settings, true);
    if (answer != CLR_OK || !is_resident)
        return answer;
    return life_cycle_watch() ? ATTACH_WOKEN : ATTACH_TROUBLED;
}

static hresult on_attached(void *self)
{
    (void)self;
    is_resident = true;
    life_cycle_watch();
    return CLR_OK;
}

// This leaves the one slot for a profiler that changes code to whoever wants it.
static hresult on_load_as_notification_only(void *self, clr_bool *only)
{
    (void)self;
    *only = true;
    return CLR_OK;
}

static hresult on_shutdown(void *self)
{
    (void)self;
    KEEP_ERRNO;
    life_cycle_shut_down();
    return CLR_OK;
}

static hresult post(enum record_type type, uint64_t id, uint64_t value)
{
    outbox_post_subject(type, id, value);
    return CLR_OK;
}

static hresult on_module_loaded(void *self, clr_id module, hresult status)
{
    (void)self;
    KEEP_ERRNO;
    if (!outbox_is_open() || status < CLR_OK)
        return CLR_OK;
    // The core library loads first, on the only thread, and nothing is compiled before that.
    if (!sampler.is_attached && !sampler.core_library) {
        sampler.core_library = module;
        sampler_monitor(LAUNCH_EVENTS | MONITOR_JIT);
    }
    report_module(module);
    return CLR_OK;
}

static hresult on_assembly_unloading(void *self, clr_id assembly)
{
    (void)self, (void)assembly;
    KEEP_ERRNO;
    unload_hold_on_announcement();
    return CLR_OK;
}

static hresult on_module_unloading(void *self, clr_id module)
{
    (void)self;
    return post(RECORD_MODULE_UNLOADED, module, 0);
}

static hresult on_search_started(void *self, clr_id function, clr_bool *allowed)
{
    (void)self;
    *allowed = true;
    sampler.has_new_code = true;
    return post(RECORD_SEARCH_STARTED, function, 0);
}

static hresult on_search_finished(void *self, clr_id function, uint32_t not_found)
{
    (void)self;
    if (!outbox_is_open() || not_found)
        return CLR_OK;
    KEEP_ERRNO;
    struct packet packet CLEANUP(packet_deinit);
    struct wire_subject subject = {function};
    packet_init(&packet, RECORD_SEARCH_FINISHED);
    packet_add_value(&packet, subject);
    struct method_token method = describe_function(&packet, function);
    packet_post(&packet);
    multicore_jit_before_first_call(method.module, method.token);
    return CLR_OK;
}

static hresult on_jit_started(void *self, clr_id function)
{
    (void)self;
    compilation_start(function);
    return CLR_OK;
}

static hresult finish_jit(clr_id function, clr_id rejit, hresult status, bool is_dynamic)
{
    KEEP_ERRNO;
    if (outbox_is_open() && status >= CLR_OK)
        report_code(function, rejit, is_dynamic);
    compilation_finish(function);
    return CLR_OK;
}

static hresult on_jit_finished(void *self, clr_id function, hresult status)
{
    (void)self;
    return finish_jit(function, 0, status, false);
}

// Another profiler asked for this version.
static hresult on_rejit_finished(void *self, clr_id function, clr_id rejit, hresult status)
{
    (void)self;
    return finish_jit(function, rejit, status, false);
}

static hresult on_dynamic_jit_finished(void *self, clr_id function, hresult status)
{
    (void)self;
    return finish_jit(function, 0, status, true);
}

static hresult on_dynamic_unloaded(void *self, clr_id function)
{
    (void)self;
    return post(RECORD_CODE_UNLOADED, function, 0);
}

static hresult on_thread_assigned(void *self, clr_id thread, uint32_t os_thread)
{
    (void)self;
    KEEP_ERRNO;
    if (outbox_is_open() && sampler_has(SAMPLER_USE_TIMERS))
        timers_add_thread(os_thread);
    return post(RECORD_THREAD_ASSIGNED, thread, os_thread);
}

static hresult on_thread_named(void *self, clr_id thread, uint32_t length, const uint16_t *name)
{
    (void)self;
    if (!outbox_is_open() || !name)
        return CLR_OK;
    KEEP_ERRNO;
    static const uint16_t worker[] = u".NET TP Worker";
    if (length == COUNT_OF(worker) - 1 && memcmp(name, worker, length * sizeof *name) == 0)
        sampler.has_news = true;
    struct packet packet CLEANUP(packet_deinit);
    struct wire_subject subject = {thread};
    packet_init(&packet, RECORD_THREAD_NAMED);
    packet_add_value(&packet, subject);
    packet_add_utf16(&packet, name, min_u64(length, WIRE_MAX_THREAD_NAME));
    packet_post(&packet);
    return CLR_OK;
}

static hresult on_thread_destroyed(void *self, clr_id thread)
{
    (void)self;
    return post(RECORD_THREAD_ENDED, thread, 0);
}

static hresult on_suspend_started(void *self, uint32_t reason)
{
    (void)self;
    return post(RECORD_SUSPEND, reason, 0);
}

static hresult on_resumed(void *self)
{
    (void)self;
    return post(RECORD_RESUME, 0, 0);
}

static hresult on_gc_started(void *self, int count, const clr_bool *collected, uint32_t reason)
{
    (void)self;
    sampler.has_news = true;
    uint64_t generation = 0;
    for (int i = 1; i < count && i <= 2; i++)
        generation += collected[i] != 0;
    return post(RECORD_GC, generation, reason == GC_INDUCED);
}

static hresult on_runtime_event(void *self, clr_id provider, uint32_t id, uint32_t version,
                                uint32_t metadata_size, const uint8_t *metadata, uint32_t size,
                                const uint8_t *payload)
{
    (void)self, (void)version, (void)metadata_size, (void)metadata;
    KEEP_ERRNO;
    runtime_events_deliver(provider, id, span_of(payload, size), &CALLER_REGISTERS);
    return CLR_OK;
}

const struct agent_role sampler_role = {
    SAMPLER_CLASS_ID,
    {[ON_INITIALIZE] = (com_slot)on_initialize,
     [ON_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)on_load_as_notification_only,
     [ON_ATTACH] = (com_slot)on_attach,
     [ON_ATTACHED] = (com_slot)on_attached,
     [ON_RUNTIME_EVENT] = (com_slot)on_runtime_event,
     [ON_DYNAMIC_UNLOADED] = (com_slot)on_dynamic_unloaded,
     [ON_SHUTDOWN] = (com_slot)on_shutdown,
     [ON_ASSEMBLY_UNLOAD_STARTED] = (com_slot)on_assembly_unloading,
     [ON_MODULE_LOAD_FINISHED] = (com_slot)on_module_loaded,
     [ON_MODULE_UNLOAD_STARTED] = (com_slot)on_module_unloading,
     [ON_PRECOMPILED_SEARCH_STARTED] = (com_slot)on_search_started,
     [ON_PRECOMPILED_SEARCH_FINISHED] = (com_slot)on_search_finished,
     [ON_JIT_STARTED] = (com_slot)on_jit_started,
     [ON_JIT_FINISHED] = (com_slot)on_jit_finished,
     [ON_REJIT_STARTED] = (com_slot)on_jit_started,
     [ON_REJIT_FINISHED] = (com_slot)on_rejit_finished,
     [ON_DYNAMIC_JIT_STARTED] = (com_slot)on_jit_started,
     [ON_DYNAMIC_JIT_FINISHED] = (com_slot)on_dynamic_jit_finished,
     [ON_THREAD_ASSIGNED] = (com_slot)on_thread_assigned,
     [ON_THREAD_NAME_CHANGED] = (com_slot)on_thread_named,
     [ON_THREAD_DESTROYED] = (com_slot)on_thread_destroyed,
     [ON_SUSPEND_STARTED] = (com_slot)on_suspend_started,
     [ON_SUSPEND_ABORTED] = (com_slot)on_resumed,
     [ON_RESUME_FINISHED] = (com_slot)on_resumed,
     [ON_GC_STARTED] = (com_slot)on_gc_started}};
