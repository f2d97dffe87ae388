// See RealCodeHeader in vm/codeman.h, vm/debuginfostore.cpp and inc/patchpointinfo.h in
// dotnet/runtime.
#include "agent/sampler/code_header.h"

#include "formats/debug_chunks.h"
#include "formats/inline_tree.h"
#include "formats/machine.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    SMALLEST_PAGE = 4096,
    FIRST_COPY = 1024, // enough for most methods
    LARGEST_COPY = 1 << 20,
    LARGEST_UNWIND_DATA = 1 << 16,
    HAS_PATCHPOINTS = 1,
    HAS_INLINE_TREE = 2
};

#define HAS_INSTRUMENTED_BOUNDS UINT32_MAX

struct reading {
    struct code_header *header;
    clr_id function;
    uint64_t debug_info;
};

typedef bool parser(struct reading *, struct cursor *);

// The size of a structure is known only once it is parsed, so this takes in more until that works.
// A copy costs a system call. If the first byte is sure to be there, so is the rest of its page.
static bool fetch_and_parse(struct reading *reading, uint64_t address, bool is_there,
                            uint8_t **copy, parser *parse)
{
    if (is_there) {
        struct cursor in =
            cursor_of(span_of((const void *)address, SMALLEST_PAGE - address % SMALLEST_PAGE));
        if (parse(reading, &in) && !in.failed)
            return true;
    }
    for (size_t size = FIRST_COPY; size <= LARGEST_COPY; size *= 4) {
        free(*copy);
        *copy = malloc(size);
        size_t copied = *copy ? peek_memory(guest_remembered_thread_id(), address, size, *copy) : 0;
        struct cursor in = cursor_of(span_of(*copy, copied));
        bool believed = parse(reading, &in);
        if (!in.failed || !believed || copied < size)
            return believed && !in.failed;
    }
    return false;
}

static uint32_t word_at(struct span table, size_t offset)
{
    struct cursor in = cursor_at(table, offset);
    return cursor_u32(&in);
}

// On every processor an entry begins with its function's start, and ends with its data's.
static uint32_t unwind_data_of(struct span table, size_t entry)
{
    return word_at(table, entry + runtime_function_size - sizeof(uint32_t));
}

// When the JIT gives up on a method and tries again, the runtime counts the functions of both
// tries, and the spare entries hold garbage. Real ones follow each other, as does their data.
static struct span filled_entries(struct span table)
{
    size_t size = 0;
    for (uint32_t last_start = 0, last_data = 0, code_end = 0; size < table.size;
         size += runtime_function_size) {
        uint32_t start = word_at(table, size), data = unwind_data_of(table, size);
        if (size == 0)
            code_end = data;
        else if (start <= last_start || start >= code_end || data - last_data > LARGEST_UNWIND_DATA)
            break;
        last_start = start;
        last_data = data;
    }
    return span_of(table.data, size);
}

static bool parse_header(struct reading *reading, struct cursor *in)
{
    reading->debug_info = cursor_u64(in);
    cursor_skip(in, 2 * sizeof(uint64_t)); // the exception clauses and the GC info
    bool believed = cursor_u64(in) == reading->function;
    reading->header->functions =
        filled_entries(cursor_bytes(in, cursor_u32(in) * (uint64_t)runtime_function_size));
    return believed;
}

static void skip_patchpoints(struct cursor *in)
{
    // The saved registers and, from .NET 10, the entry point. Then the count of locals, five
    // offsets, and one for each local.
    cursor_skip(in, sampler.runtime_major >= 10 ? 16 : 8);
    cursor_skip(in, (cursor_u32(in) + UINT64_C(5)) * sizeof(int32_t));
}

static bool tree_is_believed(const struct reading *reading)
{
    struct inline_reader tree = inline_reader_of(reading->header->inline_tree);
    return !inline_next_node(&tree) || tree.node.method == reading->function;
}

static bool parse_chunks(struct reading *reading, struct cursor *in)
{
    struct code_header *header = reading->header;
    struct span chunks[CHUNK_COUNT];
    debug_chunks_read(in, chunks);
    header->inline_tree = chunks[CHUNK_INLINE_TREE];
    header->bounds =
        chunks[chunks[CHUNK_ORIGINAL_BOUNDS].size ? CHUNK_ORIGINAL_BOUNDS : CHUNK_BOUNDS];
    return tree_is_believed(reading);
}

static bool parse_debug_info(struct reading *reading, struct cursor *in)
{
    if (sampler.runtime_major >= 11)
        return parse_chunks(reading, in);
    struct code_header *header = reading->header;
    uint8_t flags = cursor_u8(in);
    if (flags & HAS_PATCHPOINTS)
        skip_patchpoints(in);
    if (flags & HAS_INLINE_TREE)
        header->inline_tree = cursor_bytes(in, cursor_u32(in));
    if (flags > (HAS_PATCHPOINTS | HAS_INLINE_TREE) || !tree_is_believed(reading))
        return false;

    struct bit_reader sizes = {*in};
    uint32_t bounds_size = bit_reader_nibbles(&sizes), rewritten_size = 0;
    // When another profiler has rewritten the IL, a second map has the original offsets.
    if (bounds_size == HAS_INSTRUMENTED_BOUNDS) {
        rewritten_size = bit_reader_nibbles(&sizes);
        bounds_size = bit_reader_nibbles(&sizes);
    }
    bit_reader_nibbles(&sizes); // of the variables
    *in = sizes.bytes;
    cursor_skip(in, rewritten_size);
    header->bounds = cursor_bytes(in, bounds_size);
    return true;
}

static bool parse_unwind_data(struct reading *reading, struct cursor *in)
{
    struct span table = reading->header->functions;
    uint32_t first = unwind_data_of(table, 0);
    reading->header->heap =
        span_of((const void *)((uintptr_t)in->bytes.data - first), first + in->bytes.size);
    cursor_skip(in, unwind_data_of(table, table.size - runtime_function_size) - first);
    // Data that is cut short comes back empty.
    if (!machine_unwind_data(cursor_rest(in)).size)
        cursor_fail(in);
    return true;
}

// Precompiled code has no header. But most bodies share a page with the last one that had.
static bool read_header(struct reading *reading, const struct code_body *body)
{
    static _Atomic uint64_t last_page = UINT64_MAX;
    uint64_t page = body->start / SMALLEST_PAGE;
    if (!fetch_and_parse(reading, body->header_address, !body->may_be_freed && page == last_page,
                         &reading->header->header_copy, parse_header))
        return false;
    last_page = page;
    return true;
}

void code_header_read(struct code_header *header, const struct code_body *body)
{
    *header = (struct code_header){0};
    struct reading reading = {header, body->function};
    if (sampler.runtime_major > NEWEST_RUNTIME || !read_header(&reading, body)) {
        header->functions = (struct span){0};
        return;
    }
    header->body_start = word_at(header->functions, 0);
    if (header->functions.size &&
        !fetch_and_parse(&reading,
                         body->start - header->body_start + unwind_data_of(header->functions, 0),
                         !body->may_be_freed, &header->unwind_copy, parse_unwind_data))
        header->functions = (struct span){0};
    if (!body->is_dynamic && reading.debug_info &&
        !fetch_and_parse(&reading, reading.debug_info, !body->may_be_freed, &header->debug_copy,
                         parse_debug_info))
        header->inline_tree = header->bounds = (struct span){0};
}

void code_header_add_unwind_data(const struct code_header *header, struct packet *packet)
{
    struct span heap = header->heap;
    uint32_t body = header->body_start;
    for (struct cursor table = cursor_of(header->functions); cursor_remaining(&table);) {
        struct runtime_function entry = machine_read_function(&table, heap);
        struct wire_function function = {entry.start - body, entry.end - body};
        struct cursor data = cursor_at(heap, entry.unwind_data);
        packet_add_value(packet, function);
        packet_add_part(packet, machine_unwind_data(cursor_rest(&data)));
    }
}

void code_header_deinit(struct code_header *header)
{
    free(header->header_copy);
    free(header->unwind_copy);
    free(header->debug_copy);
}
