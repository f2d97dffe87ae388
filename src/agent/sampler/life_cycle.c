// A recording's life, from the recorder's address to silence. The agent never leaves a process.
// Between recordings it has no thread, memory or callback, and each attach wakes it again.
#include "agent/sampler/sampler.h"

#include "base/cursor.h"
#include "os/clock.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    STACK_EVENTS = SAMPLER_ALLOC | SAMPLER_LOCKS | SAMPLER_EXCEPTIONS,
    FILES_FOR_ATTACH = 12,
    WATCH_INTERVAL_MS = 25,
    SHUTDOWN_PATIENCE_MS = 100 // a call that takes longer has been parked by the shutdown
};

struct sampler sampler;

static _Atomic bool is_recording;
static _Atomic unsigned runtime_users;

// The runtime frees its interfaces after Shutdown, and does not know of the agent's own thread.
bool life_cycle_begin_using_runtime(void)
{
    runtime_users++;
    if (!sampler.is_shutting_down)
        return true;
    runtime_users--;
    return false;
}

void life_cycle_end_using_runtime(void)
{
    runtime_users--;
}

void life_cycle_shut_down(void)
{
    sampler.is_shutting_down = true;
    outbox.patient_thread = 0;
    for (int waited = 0; runtime_users && waited < SHUTDOWN_PATIENCE_MS; waited++)
        guest_sleep(1);
    if (sampler_has(SAMPLER_USE_TIMERS))
        report_mappings_if_changed();
    timers_report_exit();
}

bool sampler_monitor(uint32_t events)
{
    return COM_CALL(sampler.info, SetEventMask2, events,
                    MONITOR_HIGH_BASIC_GC | MONITOR_HIGH_DYNAMIC_UNLOADS |
                        MONITOR_HIGH_EVENT_PIPE) == CLR_OK;
}

static void announce_readiness(void)
{
    if (sampler.is_attached || sampler_has(SAMPLER_USE_TIMERS))
        report_mappings();
    timers_follow_threads();
    struct wire_subject subject = {.value = TROUBLE_NONE};
    if (sampler.is_attached || sampler_has(STACK_EVENTS))
        if (!runtime_events_start() && sampler_has(STACK_EVENTS))
            subject.value = TROUBLE_NO_EVENT_PIPE;
    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_READY);
    packet_add_value(&packet, subject);
    sampler.is_ready = true;
    packet_send(&packet, OS_NO_FILE);
}

static bool join_running_program(void)
{
    enum agent_trouble trouble = catch_up();
    if (trouble)
        outbox_post_subject(RECORD_GAVE_UP, 0, trouble);
    if (trouble || !life_cycle_begin_using_runtime())
        return false;
    announce_readiness();
    life_cycle_end_using_runtime();
    return true;
}

static void stop(void)
{
    sampler.is_ready = false;
    timers_stop_all();
    outbox_close();
    waits_deinit();
    if (sampler.info && life_cycle_begin_using_runtime()) {
        runtime_events_stop();
        COM_CALL(sampler.info, SetEventMask2, 0, 0);
        life_cycle_end_using_runtime();
    }
    is_recording = false;
}

static void take_over_from_kernel(void)
{
    sampler.options |= SAMPLER_USE_TIMERS;
    report_mappings();
    timers_follow_threads_now();
    outbox_note_all_timers();
}

static void obey(const struct channel_message *command)
{
    struct wire_header header;
    struct cursor in = cursor_of(command->bytes);
    cursor_copy(&in, sizeof header, &header);
    if (header.type == RECORD_LIST_MAPPINGS)
        report_mappings();
    if (header.type == RECORD_TIME_THREAD && timers_enable())
        timers_add_thread(header.thread);
    if (header.type == RECORD_TIME_ALL_THREADS && timers_enable())
        take_over_from_kernel();
    os_file_close(command->attachment);
}

// Does what is due, and returns how many milliseconds may pass before the next call.
static int do_rounds(void)
{
    uint64_t next = UINT64_MAX;
    if (life_cycle_begin_using_runtime()) {
        next = runtime_events_start_when_due();
        life_cycle_end_using_runtime();
    }
    if (sampler_has(SAMPLER_USE_TIMERS))
        report_mappings_if_changed();
    timers_follow_threads();
    if (sampler_has(SAMPLER_WALL))
        next = min_u64(next, waits_look_when_due());
    uint64_t now = clock_now();
    if (timers_are_enabled())
        next = min_u64(next, now + WATCH_INTERVAL_MS * MILLISECOND);
    return next == UINT64_MAX ? WAIT_FOREVER : (int)((max_u64(next, now) - now) / MILLISECOND + 1);
}

// The agent's own thread, which ends when the recorder goes.
static void *watch(void *unused)
{
    struct wire_header storage;
    struct channel_message command;
    if (!sampler.is_attached || join_running_program())
        while (channel_receive(&outbox.channel, do_rounds(), &storage, sizeof storage, &command) !=
               CHANNEL_CLOSED)
            obey(&command);
    stop();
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
    // An event session needs some to start its thread; see catch_up.c.
    if (sampler.is_attached && !guest_has_spare_files(FILES_FOR_ATTACH))
        return TROUBLE_NO_FILES;
    if (ring_file == OS_NO_FILE || !ring_init(&outbox.ring, ring_file))
        return TROUBLE_NO_MEMORY;
    // A profiler that starts with the JIT's callbacks on loses multicore JIT for good.
    if (!sampler_monitor(sampler.is_attached ? 0 : LAUNCH_EVENTS))
        return TROUBLE_NO_EVENTS;
    return sampler_has(SAMPLER_USE_TIMERS) && !timers_enable() ? TROUBLE_NO_TIMERS : TROUBLE_NONE;
}

static bool greet_recorder(void)
{
    uint8_t probe;
    struct wire_hello hello = {
        .version = WIRE_VERSION,
        .runtime_address = sampler.info ? (uintptr_t)sampler.info->slots[SetEventMask2_slot] : 0,
        .can_read_stacks = peek_memory(guest_thread_id(), (uintptr_t)&sampler, 1, &probe) == 1,
        .native_images_off = runtime_setting_is_off("ReadyToRun"),
        .is_attached = sampler.is_attached};
    os_file ring_file = memory_file_create(RING_FILE_SIZE);
    hello.trouble = prepare(ring_file, &hello);

    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_HELLO);
    packet_add_value(&packet, hello);
    bool sent = channel_send(&outbox.channel, packet_finish(&packet), ring_file);
    os_file_close(ring_file);
    return sent && hello.trouble == TROUBLE_NONE;
}

hresult life_cycle_begin(const char *settings, bool is_attached)
{
    if (atomic_exchange(&is_recording, true))
        return outbox_recorder_listens() ? ATTACH_BUSY : ATTACH_STOPPING;
    sampler.is_attached = is_attached;
    sampler.start = clock_now();
    if (!connect_to_recorder(settings)) {
        is_recording = false;
        return ATTACH_UNREACHABLE;
    }
    if (!greet_recorder()) {
        stop();
        return ATTACH_TROUBLED;
    }
    outbox.open = true;
    if (!is_attached)
        announce_readiness();
    return CLR_OK;
}

bool life_cycle_watch(void)
{
    if (guest_start_thread(watch))
        return true;
    outbox_post_subject(RECORD_GAVE_UP, 0, TROUBLE_NO_THREADS);
    stop();
    return false;
}
