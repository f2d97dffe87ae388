// The sampling role: its life cycle, and its answers to the runtime's callbacks.
#include "agent/sampler/sampler.h"

#include "agent/role.h"
#include "base/cursor.h"
#include "os/guest.h"
#include "os/peek.h"
#include "wire/roles.h"

enum {
    WATCH_INTERVAL_MS = 25,
    USUAL_EVENTS = MONITOR_MODULE_LOADS | MONITOR_JIT | MONITOR_THREADS | MONITOR_SUSPENDS |
                   MONITOR_PRECOMPILED_SEARCHES,
    GC_INDUCED = 1
};

struct sampler sampler;

static bool uses_timers(void)
{
    return sampler.options & SAMPLER_USE_TIMERS;
}

bool sampler_monitor(uint32_t events)
{
    return COM_CALL(sampler.info, SetEventMask2, USUAL_EVENTS | events, MONITOR_HIGH_BASIC_GC) ==
           CLR_OK;
}

static void obey(struct span command)
{
    struct wire_header header;
    struct cursor in = cursor_of(command);
    cursor_copy(&in, sizeof header, &header);
    if (header.type == RECORD_TIME_THREAD && timers_enable())
        timers_add_thread(header.thread, true);
}

// The agent's own thread. When the recorder goes, it makes the agent inert and ends.
static void *watch(void *unused)
{
    for (;;) {
        struct wire_header storage;
        struct channel_message command;
        int timeout = timers_are_enabled() ? WATCH_INTERVAL_MS : WAIT_FOREVER;
        enum channel_result result =
            channel_receive(&outbox.channel, timeout, &storage, sizeof storage, &command);
        if (result == CHANNEL_CLOSED)
            break;
        if (result == CHANNEL_MESSAGE)
            obey(command.bytes);
        if (uses_timers())
            report_mappings_if_changed();
        timers_follow_threads();
    }
    // The channel stays open: another thread may be about to use its number.
    outbox.open = false;
    timers_stop_all();
    shared_memory_abandon(&outbox.ring.memory);
    return unused;
}

static bool connect_to_recorder(const char *settings)
{
    char *next;
    sampler.period = strtoull(settings, &next, 10);
    if (*next++ != ',')
        return false;
    sampler.options = (uint32_t)strtoul(next, &next, 10);
    return *next++ == ',' && channel_connect(next, &outbox.channel);
}

static enum agent_trouble prepare(os_file ring_file, struct wire_hello *hello)
{
    uint16_t instance, revision;
    uint32_t type, length;
    if (sampler.info)
        COM_CALL(sampler.info, GetRuntimeInformation, &instance, &type, &hello->major,
                 &hello->minor, &hello->build, &revision, 0, &length, NULL);
    sampler.runtime_major = hello->major;
    if (hello->major < OLDEST_RUNTIME)
        return TROUBLE_OLD_RUNTIME;
    if (ring_file == OS_NO_FILE || !ring_init(&outbox.ring, ring_file))
        return TROUBLE_NO_MEMORY;
    if (!sampler_monitor(0))
        return TROUBLE_NO_EVENTS;
    return uses_timers() && !timers_enable() ? TROUBLE_NO_TIMERS : TROUBLE_NONE;
}

static bool greet_recorder(void)
{
    const char *native_images = runtime_setting("ReadyToRun");
    uint8_t probe;
    struct wire_hello hello = {
        .version = WIRE_VERSION,
        .runtime_address = sampler.info ? (uintptr_t)sampler.info->slots[SetEventMask2_slot] : 0,
        .can_read_stacks = peek_memory(guest_thread_id(), (uintptr_t)&sampler, 1, &probe) == 1,
        .native_images_off = native_images && strtoul(native_images, NULL, 16) == 0};
    os_file ring_file = memory_file_create(RING_FILE_SIZE);
    hello.trouble = prepare(ring_file, &hello);

    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_HELLO);
    packet_add_value(&packet, hello);
    bool sent = packet_send(&packet, ring_file);
    os_file_close(ring_file);
    return sent && hello.trouble == TROUBLE_NONE;
}

static hresult on_initialize(void *self, struct com_object *unknown)
{
    (void)self;
    KEEP_ERRNO;
    const char *settings = getenv(SAMPLER_VARIABLE);
    if (!settings || !connect_to_recorder(settings))
        return CLR_CANCEL_ACTIVATION;
    sampler.info = clr_profiler_info(unknown);
    outbox.open = greet_recorder();
    if (outbox.open && uses_timers()) {
        report_mappings_if_changed();
        timers_follow_threads();
    }
    if (outbox.open && guest_start_thread(watch))
        return CLR_OK;
    outbox.open = false;
    timers_stop_all();
    channel_deinit(&outbox.channel);
    return CLR_CANCEL_ACTIVATION;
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
    if (outbox_is_open() && uses_timers())
        report_mappings_if_changed();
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
    if (outbox_is_open() && status >= CLR_OK)
        report_module(module);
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
    describe_function(&packet, function);
    packet_post(&packet);
    return CLR_OK;
}

static hresult on_jit_started(void *self, clr_id function)
{
    (void)self;
    return post(RECORD_JIT_STARTED, function, 0);
}

static hresult finish_jit(clr_id function, clr_id rejit, hresult status, bool is_dynamic)
{
    KEEP_ERRNO;
    if (outbox_is_open() && status >= CLR_OK)
        report_code(function, rejit, is_dynamic);
    return post(RECORD_JIT_FINISHED, function, 0);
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

static hresult on_thread_assigned(void *self, clr_id thread, uint32_t os_thread)
{
    (void)self;
    KEEP_ERRNO;
    if (outbox_is_open() && uses_timers())
        timers_add_thread(os_thread, true);
    return post(RECORD_THREAD_ASSIGNED, thread, os_thread);
}

static hresult on_thread_named(void *self, clr_id thread, uint32_t length, const uint16_t *name)
{
    (void)self;
    if (!outbox_is_open() || !name)
        return CLR_OK;
    KEEP_ERRNO;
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
    uint64_t generation = 0;
    for (int i = 1; i < count && i <= 2; i++)
        generation += collected[i] != 0;
    return post(RECORD_GC, generation, reason == GC_INDUCED);
}

const struct agent_role sampler_role = {
    SAMPLER_CLASS_ID,
    {[ON_INITIALIZE] = (com_slot)on_initialize,
     [ON_LOAD_AS_NOTIFICATION_ONLY] = (com_slot)on_load_as_notification_only,
     [ON_SHUTDOWN] = (com_slot)on_shutdown,
     [ON_MODULE_LOAD_FINISHED] = (com_slot)on_module_loaded,
     [ON_MODULE_UNLOAD_STARTED] = (com_slot)on_module_unloading,
     [ON_PRECOMPILED_SEARCH_STARTED] = (com_slot)on_search_started,
     [ON_PRECOMPILED_SEARCH_FINISHED] = (com_slot)on_search_finished,
     [ON_JIT_STARTED] = (com_slot)on_jit_started,
     [ON_JIT_FINISHED] = (com_slot)on_jit_finished,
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
