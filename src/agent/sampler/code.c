// Describes the code that the JIT has made.
#include "agent/sampler/code_header.h"
#include "agent/sampler/jit_request.h"
#include "formats/inline_tree.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    USUAL_BODIES = 8,
    MAX_INSTRUCTIONS = 512 * 1024 // copied from one method
};

static void add_offsets(struct packet *packet, uintptr_t start)
{
    uint32_t capacity = 0, count = 0;
    COM_CALL(sampler.info, GetILToNativeMapping3, start, 0, &capacity, NULL);
    AUTO_FREE struct clr_offset_range *ranges = calloc(capacity + 1, sizeof *ranges);
    if (!ranges ||
        COM_CALL(sampler.info, GetILToNativeMapping3, start, capacity, &count, ranges) != CLR_OK)
        return;
    for (uint32_t i = 0; i < count && i < capacity; i++) {
        struct wire_offset offset = {ranges[i].native_start, ranges[i].il_offset};
        packet_add_value(packet, offset);
    }
}

static void add_inlinees(struct packet *packet, struct inline_reader *tree)
{
    while (inline_next_node(tree)) {
        size_t description = packet_begin_part(packet);
        describe_function(packet, (clr_id)tree->node.method);
        packet_end_part(packet, description);
    }
}

void describe_code(struct packet *packet, const struct wire_code *code, bool is_dynamic)
{
    clr_id function = code->function;
    struct code_header header CLEANUP(code_header_deinit);
    code_header_read(&header, &(struct code_body){function, code->start,
                                                  ((const uint64_t *)code->start)[-1], is_dynamic});
    struct inline_reader tree = inline_reader_of(header.inline_tree);
    bool has_inlinees = inline_next_node(&tree) && tree.nodes_left;

    packet_add_value(packet, *code);
    for (enum code_part part = 0; part < CODE_PART_COUNT; part++) {
        size_t beginning = packet_begin_part(packet);
        if (part == CODE_PART_DESCRIPTION && is_dynamic)
            describe_dynamic_function(packet, function);
        else if (part == CODE_PART_DESCRIPTION)
            describe_function(packet, function);
        else if (part == CODE_PART_INSTRUCTIONS)
            packet_add(packet, (const void *)code->start, min_u64(code->size, MAX_INSTRUCTIONS));
        else if (part == CODE_PART_UNWIND)
            code_header_add_unwind_data(&header, packet);
        else if (part == CODE_PART_BOUNDS)
            packet_add(packet, header.bounds.data, header.bounds.size);
        else if (part == CODE_PART_OFFSETS && !header.bounds.size && !is_dynamic)
            add_offsets(packet, code->start);
        else if (part == CODE_PART_INLINING && has_inlinees)
            packet_add(packet, header.inline_tree.data, header.inline_tree.size);
        else if (part == CODE_PART_INLINEES && has_inlinees)
            add_inlinees(packet, &tree);
        packet_end_part(packet, beginning);
    }
}

// This code may be freed at any moment, or be gone already, and so may the classes of its
// parameters. So nothing is asked of the runtime, and memory is read only through copies that
// cannot fault.
void describe_mortal_code(struct packet *packet, const struct wire_code *code,
                          struct span description)
{
    struct code_header header CLEANUP(code_header_deinit);
    uint64_t address = 0;
    peek_memory(guest_thread_id(), code->start - sizeof address, sizeof address, &address);
    code_header_read(&header, &(struct code_body){code->function, code->start, address, true,
                                                  .may_be_freed = true});
    size_t size = min_u64(code->size, MAX_INSTRUCTIONS);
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
        packet_end_part(packet, beginning);
    }
}

void report_body(const struct wire_code *code, bool is_dynamic)
{
    struct packet packet CLEANUP(packet_deinit);
    packet_init(&packet, RECORD_CODE);
    describe_code(&packet, code, is_dynamic);
    packet_post(&packet);
}

// Forgetting a body here only means that the recorder hears of it twice.
static bool note_reported(uintptr_t start)
{
    static _Atomic uintptr_t reported[1 << 15];
    size_t slot = (size_t)(start * UINT64_C(0x9e3779b97f4a7c15) >> 49);
    return atomic_exchange_explicit(&reported[slot], start, memory_order_relaxed) == start;
}

// A function has a body for each tier, and one for each loop that was replaced on the stack. The
// runtime fills nothing in unless all of them fit, and another thread may add one at any time.
static uintptr_t *list_bodies(clr_id function, clr_id rejit, uint32_t *count)
{
    for (uint32_t capacity = USUAL_BODIES;; capacity = *count + USUAL_BODIES) {
        uintptr_t *starts = calloc(capacity, sizeof *starts);
        *count = 0;
        if (starts)
            COM_CALL(sampler.info, GetNativeCodeStartAddresses, function, rejit, capacity, count,
                     starts);
        if (*count <= capacity)
            return starts;
        free(starts);
    }
}

static void report_body_at(clr_id function, uintptr_t start, enum wire_tier tier, bool is_dynamic)
{
    struct clr_code_range ranges[2];
    uint32_t count = 0;
    COM_CALL(sampler.info, GetCodeInfo4, start, COUNT_OF(ranges), &count, ranges);
    if (count)
        report_body(&(struct wire_code){function, ranges[0].start, (uint32_t)ranges[0].size, tier},
                    is_dynamic);
}

void report_code(clr_id function, clr_id rejit, bool is_dynamic)
{
    struct jit_outcome outcome = jit_request_outcome(compilation_request(function), function);
    uint32_t count = 0;
    AUTO_FREE uintptr_t *starts = outcome.start ? NULL : list_bodies(function, rejit, &count);
    if (outcome.tier != TIER_UNKNOWN && (outcome.start || count)) {
        report_body_at(function, count ? starts[0] : outcome.start, outcome.tier, is_dynamic);
        return;
    }
    // Any may be the new one. The first of several is precompiled, or was reported when it was
    // alone.
    for (uint32_t i = count > 1 && !rejit; i < count; i++)
        // Code that can be unloaded has one body. It is not noted, as other code may get its place.
        if (starts[i] && (count == 1 || !note_reported(starts[i])))
            report_body_at(function, starts[i], TIER_UNKNOWN, is_dynamic);
}
