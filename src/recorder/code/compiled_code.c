#include "recorder/code/compiled_code.h"

#include "formats/il_map.h"
#include "formats/inline_tree.h"
#include "formats/metadata_query.h"
#include "symbols/call_site.h"
#include "wire/parts.h"

struct compiled_code *compiled_code_new(struct cursor *record)
{
    struct wire_code header;
    cursor_copy(record, sizeof header, &header);
    size_t size = cursor_remaining(record);
    struct compiled_code *code = xrealloc(NULL, sizeof *code + size);
    *code = (struct compiled_code){header};
    cursor_copy(record, size, code->storage);
    struct cursor copy = cursor_of(span_of(code->storage, size));
    for (size_t i = 0; i < CODE_PART_COUNT; i++)
        code->parts[i] = wire_part(&copy);
    if (!copy.failed)
        return code;
    free(code);
    return NULL;
}

bool compiled_code_piece(const struct compiled_code *code, uint32_t offset,
                         struct code_piece *piece)
{
    for (struct cursor in = cursor_of(code->parts[CODE_PART_UNWIND]); cursor_remaining(&in);) {
        struct wire_function function;
        cursor_copy(&in, sizeof function, &function);
        *piece = (struct code_piece){function.start, .unwind_data = wire_part(&in),
                                     .is_funclet = function.start > 0};
        if (offset < function.start || offset >= function.end)
            continue;
        struct cursor instructions = cursor_at(code->parts[CODE_PART_INSTRUCTIONS], function.start);
        piece->instructions = cursor_bytes(
            &instructions, min_u64(function.end - function.start, cursor_remaining(&instructions)));
        return true;
    }
    return false;
}

static int compare_entries(const void *first, const void *second)
{
    const struct il_map_entry *a = first, *b = second;
    return a->native_offset != b->native_offset ? compare_u64(a->native_offset, b->native_offset)
                                                : a->il_offset - b->il_offset;
}

static struct il_map_entry *read_il_map(const struct compiled_code *code, uint16_t runtime_major)
{
    struct il_map_entry *entries = NULL;
    if (code->parts[CODE_PART_BOUNDS].size) {
        enum il_map_encoding encoding = runtime_major >= 11   ? IL_MAP_PACKED_ASYNC
                                        : runtime_major == 10 ? IL_MAP_PACKED
                                                              : IL_MAP_NIBBLES;
        il_map_decode(code->parts[CODE_PART_BOUNDS], encoding, &entries);
        return entries;
    }
    for (struct cursor in = cursor_of(code->parts[CODE_PART_OFFSETS]); cursor_remaining(&in);) {
        struct wire_offset offset;
        cursor_copy(&in, sizeof offset, &offset);
        arrput(entries, ((struct il_map_entry){offset.native_offset, offset.il_offset}));
    }
    array_sort(entries, compare_entries);
    return entries;
}

struct inlinee {
    struct span description;
    struct inline_node node;
    uint32_t parent, child_count;
};

static void link_parents(struct inlinee *tree)
{
    // The runtime numbers a node after its parent, which also rules out cycles.
    uint32_t count = (uint32_t)arrlenu(tree);
    for (uint32_t parent = 1; parent < count; parent++)
        for (uint32_t child = tree[parent].node.first_child;
             child > parent && child < count && !tree[child].parent;
             child = tree[child].node.next_sibling) {
            tree[child].parent = parent;
            tree[parent].child_count++;
        }
}

static const struct managed_image *image_of(const struct described_method *method)
{
    return method->token && method->row && method->row->binary ? method->row->binary->managed
                                                               : NULL;
}

static int32_t find_call(const struct described_method *caller,
                         const struct described_method *callee)
{
    if (!image_of(caller) || !image_of(callee))
        return NO_IL_OFFSET;
    return call_site_find(
        image_of(caller), caller->token,
        metadata_method_name(managed_image_metadata(image_of(callee)), callee->token));
}

struct inlined_call {
    struct described_method method;
    int32_t il_offset;
    uint32_t inlinee_count;
};

// What was inlined at an offset, innermost first, as an stb_ds array. The method's own map already
// gives their code to the statement that holds the outermost call.
static struct inlined_call *find_inlined(const struct compiled_code *code, uint32_t offset,
                                         struct describer *describer, struct code_map *map)
{
    struct inline_reader reader = inline_reader_of(code->parts[CODE_PART_INLINING]);
    struct cursor descriptions = cursor_of(code->parts[CODE_PART_INLINEES]);
    AUTO_ARRAY struct inlinee *tree = NULL;
    while (inline_next_node(&reader)) {
        struct span description = tree ? wire_part(&descriptions) : (struct span){0};
        arrput(tree, ((struct inlinee){description, reader.node}));
    }
    struct inline_mapping place = {0};
    while (inline_next_mapping(&reader) && reader.mapping.native_offset <= offset)
        place = reader.mapping;
    if (place.node >= arrlenu(tree))
        return NULL;
    link_parents(tree);
    struct inlined_call *calls = NULL;
    int32_t il_offset = place.il_offset;
    for (uint32_t node = place.node; node; node = tree[node].parent) {
        struct described_method method = describe_method(describer, map, tree[node].description);
        if (calls && map->runtime_major >= 10)
            il_offset = find_call(&method, &arrlast(calls).method);
        arrput(calls, ((struct inlined_call){method, il_offset, tree[node].child_count}));
        il_offset = tree[node].node.il_offset;
    }
    return calls;
}

static enum call_evidence evidence_in(const struct described_method *method, const char *callee)
{
    return image_of(method) ? call_site_evidence(image_of(method), method->token, callee)
                            : CALL_POSSIBLE;
}

// A call that follows an inlined argument has no entry of its own in the map, so it seems to lie in
// that inlinee. This counts the inlinees, from the innermost, that cannot have made the call.
static size_t count_bystanders(const struct compiled_code *code, const struct inlined_call *calls,
                               const char *callee)
{
    size_t first = 0, count = arrlenu(calls);
    while (first < count && image_of(&calls[first].method) &&
           call_site_count(image_of(&calls[first].method), calls[first].method.token) <=
               calls[first].inlinee_count)
        first++;
    for (size_t i = first; callee && first < count && i <= count; i++) {
        enum call_evidence evidence =
            evidence_in(i < count ? &calls[i].method : &code->method, callee);
        if (evidence != CALL_ABSENT)
            return evidence == CALL_PRESENT ? i : first;
    }
    return first;
}

void compiled_code_frames(const struct compiled_code *code, const struct code_place *place,
                          struct describer *describer, struct code_map *map, uint32_t **frames)
{
    uint32_t offset = place->offset;
    AUTO_ARRAY struct il_map_entry *entries = read_il_map(code, map->runtime_major);
    const struct il_map_entry *entry = il_map_find(entries, arrlenu(entries), offset);
    bool is_in_body =
        entry && entry->il_offset != IL_MAP_PROLOG && entry->il_offset != IL_MAP_EPILOG;
    il_map_fill_gaps(entries, arrlenu(entries));
    int32_t il_offset = entry ? entry->il_offset : NO_IL_OFFSET;

    arrput(*frames, managed_frame(describer->profile, &code->method, code->kind, il_offset));

    AUTO_ARRAY struct inlined_call *calls =
        is_in_body ? find_inlined(code, offset, describer, map) : NULL;
    size_t innermost = place->is_call ? count_bystanders(code, calls, place->callee) : 0;
    for (size_t i = arrlenu(calls); i-- > innermost;)
        arrput(*frames, managed_frame(describer->profile, &calls[i].method, CODE_INLINED,
                                      calls[i].il_offset));
}
