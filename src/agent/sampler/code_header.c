// See RealCodeHeader in vm/codeman.h, vm/debuginfostore.cpp and inc/patchpointinfo.h in
// dotnet/runtime.
#include "agent/sampler/code_header.h"

#include "formats/debug_chunks.h"
#include "formats/inline_tree.h"
#include "formats/machine.h"
#include "os/guest.h"
#include "os/peek.h"

enum {
    FIRST_COPY = 1024, // enough for most methods
    LARGEST_COPY = 1 << 20,
    HAS_PATCHPOINTS = 1,
    HAS_INLINE_TREE = 2
};

#define HAS_INSTRUMENTED_BOUNDS UINT32_MAX

struct reading {
    struct code_header *header;
    clr_id function;
    uint32_t thread;
    uint64_t debug_info;
};

// The size of a structure is known only once it is parsed, so this copies more until that works.
static bool copy_and_parse(struct reading *reading, uint64_t address, uint8_t **copy,
                           bool (*parse)(struct reading *, struct cursor *))
{
    for (size_t size = FIRST_COPY; size <= LARGEST_COPY; size *= 4) {
        free(*copy);
        *copy = malloc(size);
        size_t copied = *copy ? peek_memory(reading->thread, address, size, *copy) : 0;
        struct cursor in = cursor_of(span_of(*copy, copied));
        bool believed = parse(reading, &in);
        if (!in.failed || !believed || copied < size)
            return believed && !in.failed;
    }
    return false;
}

static bool parse_header(struct reading *reading, struct cursor *in)
{
    reading->debug_info = cursor_u64(in);
    cursor_skip(in, 2 * sizeof(uint64_t)); // the exception clauses and the GC info
    bool believed = cursor_u64(in) == reading->function;
    reading->header->functions = cursor_bytes(in, cursor_u32(in) * (uint64_t)runtime_function_size);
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
    header->has_patchpoints = chunks[CHUNK_PATCHPOINTS].size;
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
    header->has_patchpoints = flags & HAS_PATCHPOINTS;
    if (header->has_patchpoints)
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

void code_header_read(struct code_header *header, uintptr_t start, clr_id function, bool is_dynamic)
{
    *header = (struct code_header){0};
    struct reading reading = {header, function, guest_thread_id()};
    uint64_t address = 0;
    if (sampler.runtime_major > NEWEST_RUNTIME ||
        !peek_memory(reading.thread, start - sizeof address, sizeof address, &address) ||
        !copy_and_parse(&reading, address, &header->header_copy, parse_header)) {
        header->functions = (struct span){0};
        return;
    }
    struct cursor table = cursor_of(header->functions);
    header->base = start - cursor_u32(&table);
    if (!is_dynamic && reading.debug_info &&
        !copy_and_parse(&reading, reading.debug_info, &header->debug_copy, parse_debug_info))
        header->inline_tree = header->bounds = (struct span){0};
}

void code_header_deinit(struct code_header *header)
{
    free(header->header_copy);
    free(header->debug_copy);
}
