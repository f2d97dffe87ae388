// Reports what the runtime loaded and compiled before the attach.
#include "agent/sampler/code_header.h"

#include "agent/sampler/unload_hold.h"
#include "os/guest.h"
#include "os/peek.h"
#include "wire/parts.h"

enum {
    LARGEST_BODY = 512 * 1024
};

COM_METHOD(NextModule, 7, uint32_t capacity, clr_id *modules, uint32_t *count);

void catch_up_with_modules(void)
{
    outbox_be_patient(true);
    unload_hold_begin();
    struct com_object *modules = NULL;
    if (COM_CALL(sampler.info, EnumModules, &modules) == CLR_OK) {
        clr_id module;
        for (uint32_t count;
             !sampler.is_shutting_down &&
             COM_CALL(modules, NextModule, 1, &module, &count) == CLR_OK && unload_hold_enter();
             unload_hold_leave())
            report_module(module);
        COM_CALL(modules, Release);
    }
    outbox_be_patient(false);
    unload_hold_settle();
}

// This code may be freed at any moment, or be gone already. So nothing is asked of the runtime, and
// memory is read only through copies that cannot fault.
static void describe_mortal_code(struct packet *packet, const struct wire_code *code,
                                 bool is_dynamic, struct span description)
{
    struct code_header header CLEANUP(code_header_deinit);
    uint64_t address = 0;
    peek_memory(guest_thread_id(), code->start - sizeof address, sizeof address, &address);
    code_header_read(&header, &(struct code_body){code->function, code->start, address, is_dynamic,
                                                  .may_be_freed = true});
    size_t size = min_u64(code->size, LARGEST_BODY);
    AUTO_FREE uint8_t *storage = malloc(size + 1);
    struct span copy =
        span_of(storage, storage ? peek_memory(guest_thread_id(), code->start, size, storage) : 0);

    packet_add_value(packet, *code);
    for (enum code_part part = 0; part < CODE_PART_COUNT; part++) {
        size_t beginning = packet_begin_part(packet);
        if (part == CODE_PART_DESCRIPTION)
            packet_add(packet, description.data, description.size);
        else if (part == CODE_PART_INSTRUCTIONS)
            packet_add(packet, copy.data, copy.size);
        else if (part == CODE_PART_UNWIND)
            code_header_add_unwind_data(&header, packet);
        else if (part == CODE_PART_BOUNDS)
            packet_add(packet, header.bounds.data, header.bounds.size);
        packet_end_part(packet, beginning);
    }
}

static bool describe_held_code(struct packet *packet, const struct wire_code *code)
{
    if (!unload_hold_enter())
        return false;
    bool is_there = !unload_hold_has_leaked();
    if (is_there)
        describe_code(packet, code, false);
    unload_hold_leave();
    return is_there;
}

void catch_up_with_code(os_file list_file)
{
    struct shared_memory list CLEANUP(shared_memory_deinit);
    shared_memory_init(&list, list_file);
    outbox_be_patient(true);
    struct cursor in = cursor_of(span_of(list.data, list.size));
    while (cursor_remaining(&in) && !sampler.is_shutting_down) {
        struct wire_earlier_code earlier;
        cursor_copy(&in, sizeof earlier, &earlier);
        struct span description = wire_part(&in);
        struct packet packet CLEANUP(packet_deinit);
        struct wire_code code = {earlier.function, earlier.start, earlier.size, earlier.tier};
        packet_init(&packet, RECORD_EARLIER_CODE);
        if (!description.size)
            describe_code(&packet, &code, false);
        else if (earlier.is_dynamic || !describe_held_code(&packet, &code))
            describe_mortal_code(&packet, &code, earlier.is_dynamic, description);
        packet_post(&packet);
    }
    unload_hold_end();
    outbox_be_patient(false);
}
