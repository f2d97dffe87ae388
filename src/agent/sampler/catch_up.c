// Reports what the runtime loaded and compiled before the attach.
#include "agent/sampler/sampler.h"

#include "agent/sampler/rundown.h"
#include "agent/sampler/unload_hold.h"
#include "os/guest.h"
#include "wire/parts.h"

COM_METHOD(NextModule, 7, uint32_t capacity, clr_id *modules, uint32_t *count);

// It is the first. 0 on failure.
static clr_id find_core_library(void)
{
    struct com_object *modules;
    clr_id module = 0;
    if (COM_CALL(sampler.info, EnumModules, &modules) == CLR_OK) {
        COM_CALL(modules, NextModule, 1, &module, &(uint32_t){0});
        COM_CALL(modules, Release);
    }
    return module;
}

// Callbacks come on before each listing, so that nothing falls between the two.
static enum agent_trouble list_modules(void)
{
    enum agent_trouble trouble = unload_hold_begin(find_core_library());
    if (trouble)
        return trouble;
    struct com_object *modules;
    if (sampler.is_shutting_down || COM_CALL(sampler.info, EnumModules, &modules) != CLR_OK)
        return TROUBLE_NO_EVENTS;
    clr_id module;
    for (uint32_t count;
         outbox_is_patient() && !sampler.is_shutting_down &&
         COM_CALL(modules, NextModule, 1, &module, &count) == CLR_OK && unload_hold_enter();
         unload_hold_leave())
        report_module(module);
    COM_CALL(modules, Release);
    return outbox_is_patient() &&
                   sampler_monitor(ATTACH_EVENTS | MONITOR_ASSEMBLY_LOADS | MONITOR_JIT)
               ? TROUBLE_NONE
               : TROUBLE_INTERRUPTED;
}

static bool report_earlier_code(const struct wire_code *code, struct span description)
{
    if (sampler.is_shutting_down || !unload_hold_enter())
        return false;
    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_EARLIER_CODE);
    if (description.size)
        describe_mortal_code(&packet, code, description);
    else
        describe_code(&packet, code, false);
    unload_hold_leave();
    packet_post(&packet);
    return outbox_is_patient();
}

struct handed_file {
    os_file file; // OS_NO_FILE if the recorder has gone
    struct span payload;
    uint64_t storage[32];
};

// No other command matters until the agent is ready.
static void handed_file_init(struct handed_file *handed, enum record_type type)
{
    *handed = (struct handed_file){OS_NO_FILE};
    struct channel_message command;
    while (channel_receive(&outbox.channel, WAIT_FOREVER, handed->storage, sizeof handed->storage,
                           &command) != CHANNEL_CLOSED) {
        struct wire_header header;
        struct cursor in = cursor_of(command.bytes);
        cursor_copy(&in, sizeof header, &header);
        if (header.type == type) {
            handed->file = command.attachment;
            handed->payload = cursor_rest(&in);
            return;
        }
        os_file_close(command.attachment);
    }
}

static void handed_file_deinit(struct handed_file *handed)
{
    os_file_close(handed->file);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static enum agent_trouble list_modules_and_code(void)
{
    struct handed_file start CLEANUP(handed_file_deinit), stop CLEANUP(handed_file_deinit);
    handed_file_init(&start, RECORD_PORT);
    handed_file_init(&stop, RECORD_PORT);
    if (start.file == OS_NO_FILE || stop.file == OS_NO_FILE)
        return TROUBLE_NO_FILES;
    // A session that fails to start its thread never stops, and so keeps the program from exiting.
    if (!guest_run_on_new_thread(do_nothing))
        return TROUBLE_NO_THREADS;
    if (!life_cycle_begin_using_runtime())
        return TROUBLE_INTERRUPTED;
    enum agent_trouble trouble = list_modules();
    life_cycle_end_using_runtime();
    return trouble ? trouble : rundown_report(start.file, start.payload, &stop.file);
}

static enum agent_trouble describe_listed_code(void)
{
    if (!outbox_is_patient())
        return TROUBLE_INTERRUPTED;
    outbox_be_patient(false); // or a wait might swallow the answer
    outbox_post_subject(RECORD_RUNDOWN_ENDED, 0, 0);
    outbox_recorder_listens();
    struct handed_file handed CLEANUP(handed_file_deinit);
    handed_file_init(&handed, RECORD_DESCRIBE_CODE);
    outbox_be_patient(true);
    struct shared_memory list CLEANUP(shared_memory_deinit);
    if (!shared_memory_init(&list, handed.file))
        return TROUBLE_NO_MEMORY;
    if (!life_cycle_begin_using_runtime())
        return TROUBLE_INTERRUPTED;
    bool goes_on = true;
    struct cursor whole = cursor_of(span_of(list.data, list.size));
    for (struct cursor in = cursor_of(wire_part(&whole)); goes_on && cursor_remaining(&in);) {
        struct wire_code code;
        cursor_copy(&in, sizeof code, &code);
        goes_on = report_earlier_code(&code, wire_part(&in));
    }
    life_cycle_end_using_runtime();
    return goes_on ? TROUBLE_NONE : TROUBLE_INTERRUPTED;
}

enum agent_trouble catch_up(void)
{
    outbox_be_patient(true);
    enum agent_trouble trouble = list_modules_and_code();
    if (!trouble)
        trouble = describe_listed_code();
    unload_hold_end();
    outbox_be_patient(false);
    return trouble;
}
