// Describes the code that the JIT has just made.
//
// The runtime keeps a header before each method, which leads to its unwind data, its native-to-IL
// map and its inline tree. The profiling interface gives only the map, at the price of several
// kilobytes a method, and the tree would take an event session that slows every start. So on the
// runtimes whose layout is known, and once a safe read has confirmed it, we copy from the header.
// See RealCodeHeader in vm/codeman.h and vm/debuginfostore.cpp in dotnet/runtime.
#include "agent/sampler/sampler.h"

#include "formats/inline_tree.h"
#include "formats/machine.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    NEWEST_KNOWN_RUNTIME = 10,
    MAX_VERSIONS = 64,             // of one function: its tiers, and an OSR body for each loop
    MAX_INSTRUCTIONS = 512 * 1024, // copied from one method
    HAS_PATCHPOINTS = 1,
    HAS_INLINE_TREE = 2
};

#define HAS_INSTRUMENTED_BOUNDS UINT32_MAX

struct code_header {
    const uint8_t *debug_info;
    const void *exception_info, *gc_info;
    clr_id function;
    uint32_t function_count;
    uint8_t functions[];
};

struct debug_info {
    bool has_patchpoints;
    struct span inline_tree, bounds;
};

// The runtime's own structures say how long they are, so their end is only a formality.
static struct span runtime_memory(const void *start)
{
    return span_of(start, INT32_MAX);
}

static bool confirm_layout(uintptr_t start, clr_id function)
{
    uint64_t address = 0;
    struct code_header header = {0};
    peek_memory(guest_thread_id(), start - sizeof address, sizeof address, &address);
    peek_memory(guest_thread_id(), address, sizeof header, &header);
    return header.function == function;
}

static const struct code_header *find_header(uintptr_t start, clr_id function)
{
    static _Atomic bool confirmed;
    if (!confirmed &&
        (sampler.runtime_major > NEWEST_KNOWN_RUNTIME || !confirm_layout(start, function)))
        return NULL;
    confirmed = true;
    return ((const struct code_header *const *)start)[-1];
}

// inc/patchpointinfo.h: the saved registers, the count of locals, five offsets, one for each local.
static void skip_patchpoints(struct cursor *in)
{
    cursor_u64(in);
    cursor_skip(in, (cursor_u32(in) + UINT64_C(5)) * sizeof(int32_t));
}

static struct debug_info read_debug_info(const struct code_header *header)
{
    struct debug_info info = {0};
    if (!header || !header->debug_info)
        return info;
    struct cursor in = cursor_of(runtime_memory(header->debug_info));
    uint8_t flags = cursor_u8(&in);
    info.has_patchpoints = flags & HAS_PATCHPOINTS;
    if (info.has_patchpoints)
        skip_patchpoints(&in);
    if (flags & HAS_INLINE_TREE)
        info.inline_tree = cursor_bytes(&in, cursor_u32(&in));
    struct bit_reader sizes = {in};
    uint32_t bounds_size = bit_reader_nibbles(&sizes), rewritten_size = 0;
    // When another profiler has rewritten the IL, a second map has the original offsets.
    if (bounds_size == HAS_INSTRUMENTED_BOUNDS) {
        rewritten_size = bit_reader_nibbles(&sizes);
        bounds_size = bit_reader_nibbles(&sizes);
    }
    bit_reader_nibbles(&sizes); // of the variables
    cursor_skip(&sizes.bytes, rewritten_size);
    info.bounds = cursor_bytes(&sizes.bytes, bounds_size);
    return info;
}

static void add_unwind_data(struct packet *packet, const struct code_header *header,
                            uintptr_t start)
{
    struct cursor table = cursor_of(runtime_memory(header->functions));
    uint32_t body = cursor_u32(&(struct cursor){table.bytes});
    const uint8_t *base = (const uint8_t *)start - body;
    for (uint32_t i = 0; i < header->function_count; i++) {
        struct runtime_function entry = machine_read_function(&table, runtime_memory(base));
        struct wire_function function = {entry.start - body, entry.end - body};
        packet_add_value(packet, function);
        packet_add_part(packet, machine_unwind_data(runtime_memory(base + entry.unwind_data)));
    }
}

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

static void report_body(clr_id function, struct clr_code_range range, bool is_dynamic)
{
    const struct code_header *header = find_header(range.start, function);
    struct debug_info debug = read_debug_info(is_dynamic ? NULL : header);
    struct inline_reader tree = inline_reader_of(debug.inline_tree);
    bool has_inlinees = inline_next_node(&tree) && tree.node.method == function && tree.nodes_left;

    struct packet packet CLEANUP(packet_deinit);
    struct wire_code code = {function, range.start, (uint32_t)range.size, debug.has_patchpoints};
    packet_init(&packet, RECORD_CODE);
    packet_add_value(&packet, code);
    for (enum code_part part = 0; part < CODE_PART_COUNT; part++) {
        size_t beginning = packet_begin_part(&packet);
        if (part == CODE_PART_DESCRIPTION)
            (is_dynamic ? describe_dynamic_function : describe_function)(&packet, function);
        else if (part == CODE_PART_INSTRUCTIONS)
            packet_add(&packet, (const void *)range.start, min_u64(range.size, MAX_INSTRUCTIONS));
        else if (part == CODE_PART_UNWIND && header)
            add_unwind_data(&packet, header, range.start);
        else if (part == CODE_PART_BOUNDS)
            packet_add(&packet, debug.bounds.data, debug.bounds.size);
        else if (part == CODE_PART_OFFSETS && !header && !is_dynamic)
            add_offsets(&packet, range.start);
        else if (part == CODE_PART_INLINING && has_inlinees)
            packet_add(&packet, debug.inline_tree.data, debug.inline_tree.size);
        else if (part == CODE_PART_INLINEES && has_inlinees)
            add_inlinees(&packet, &tree);
        packet_end_part(&packet, beginning);
    }
    packet_post(&packet);
}

// The runtime lists every body of a function, and does not say which is new. Forgetting one here
// only means that the recorder hears of it twice.
static bool note_reported(uintptr_t start)
{
    static _Atomic uintptr_t reported[1 << 15];
    size_t slot = (size_t)(start * UINT64_C(0x9e3779b97f4a7c15) >> 49);
    return atomic_exchange_explicit(&reported[slot], start, memory_order_relaxed) == start;
}

void report_code(clr_id function, clr_id rejit, bool is_dynamic)
{
    uintptr_t starts[MAX_VERSIONS];
    uint32_t count = 0;
    COM_CALL(sampler.info, GetNativeCodeStartAddresses, function, rejit, MAX_VERSIONS, &count,
             starts);
    for (uint32_t i = 0; i < count && i < MAX_VERSIONS; i++) {
        // Code that can be unloaded has one body, and may take the address of earlier code.
        if (!starts[i] || (note_reported(starts[i]) && count > 1))
            continue;
        // A first body that is not new may be precompiled, and then has no header before it.
        if (i == 0 && count > 1 && !rejit)
            continue;
        struct clr_code_range ranges[2];
        uint32_t range_count = 0;
        COM_CALL(sampler.info, GetCodeInfo4, starts[i], COUNT_OF(ranges), &range_count, ranges);
        if (range_count)
            report_body(function, ranges[0], is_dynamic);
    }
}
