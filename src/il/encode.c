// Lays an edited body out. Code is written with every branch in the form it had; if a short one
// then fails to reach, it is widened and the code is written again.
#include "il/edit.h"

enum {
    NO_INSERTION = -1,
    TINY_CODE_LIMIT = 64,
    LONG_BRANCH_SIZE = 5,
    // Widening one branch can push another out of reach. This bounds such a chain.
    PASSES_BEFORE_ALL_WIDE = 4,
    MAX_SECTION_SIZE = (1 << 24) - 1
};

// What is known about one original instruction, or about the end of the code.
struct slot {
    int32_t handler, before, fall_way, spill, reload; // insertions
    uint32_t position;
    uint32_t stub; // the position that a tail call has moved to
    bool moves;    // it is such a call, or one of its prefixes
    bool wide;
};

// A branch operand that waits for its target's position.
struct fixup {
    uint32_t at, base; // the operand, and what its distance counts from
    uint32_t source, target;
    bool is_short;
};

struct il_layout {
    struct slot *slots;
    int32_t *way_insertions; // parallel to the body's targets
    struct fixup *fixups;
    struct buffer code;
};

struct encoder {
    const struct il_body *body;
    const struct il_edit *edit;
    struct il_layout *layout;
    struct il_encoded *out;
    int32_t entry, exit;
    bool wraps;
    bool returns; // whether the wrapped body has a `ret`
    uint32_t epilogue;
};

void il_encoded_deinit(struct il_encoded *encoded)
{
    buffer_deinit(&encoded->bytes);
    arrfree(encoded->map);
    arrfree(encoded->marks);
    if (encoded->layout) {
        arrfree(encoded->layout->slots);
        arrfree(encoded->layout->way_insertions);
        arrfree(encoded->layout->fixups);
        buffer_deinit(&encoded->layout->code);
        free(encoded->layout);
    }
    *encoded = (struct il_encoded){0};
}

static int32_t *insertion_home(struct encoder *encoder, const struct il_insertion *insertion)
{
    const struct il_body *body = encoder->body;
    uint32_t index = insertion->index;
    if (insertion->place == PLACE_ENTRY)
        return &encoder->entry;
    if (insertion->place == PLACE_EXIT)
        return &encoder->exit;
    if (index >= il_count(body))
        return NULL;
    if (insertion->place == PLACE_BEFORE) {
        bool prefixed = index > 0 && il_flow(body, index - 1) == FLOW_PREFIX;
        return prefixed ? NULL : &encoder->layout->slots[index].before;
    }
    if (insertion->place == PLACE_HANDLER)
        return &encoder->layout->slots[index].handler;
    if (insertion->place == PLACE_AFTER) {
        bool goes_on = il_flow(body, index) <= FLOW_MAY_THROW && !il_is_tail_call(body, index);
        return goes_on ? &encoder->layout->slots[index].fall_way : NULL;
    }
    if (insertion->place == PLACE_SPILL || insertion->place == PLACE_RELOAD) {
        struct slot *slot = &encoder->layout->slots[index];
        if (!il_is_tail_call(body, index))
            return NULL;
        return insertion->place == PLACE_SPILL ? &slot->spill : &slot->reload;
    }
    const struct il_instruction *branch = &body->instructions[index];
    if (il_flow(body, index) != FLOW_CONDITION || insertion->way > branch->target_count)
        return NULL;
    if (insertion->way == branch->target_count)
        return &encoder->layout->slots[index].fall_way;
    return &encoder->layout->way_insertions[branch->first_target + insertion->way];
}

static bool place_insertions(struct encoder *encoder, struct error *error)
{
    struct il_layout *layout = encoder->layout;
    arrsetlen(layout->slots, il_count(encoder->body) + 1);
    array_each (slot, layout->slots)
        *slot = (struct slot){NO_INSERTION, NO_INSERTION, NO_INSERTION, NO_INSERTION, NO_INSERTION};
    arrsetlen(layout->way_insertions, arrlenu(encoder->body->targets));
    array_each (way, layout->way_insertions)
        *way = NO_INSERTION;
    array_each (insertion, encoder->edit->insertions) {
        int32_t *home = insertion_home(encoder, insertion);
        if (!home || *home != NO_INSERTION ||
            (insertion->place == PLACE_BEFORE &&
             il_returns_tail_call(encoder->body, insertion->index)))
            return error_set(error, "no code can go at IL_%04x",
                             il_offset(encoder->body, insertion->index));
        *home = (int32_t)(insertion - encoder->edit->insertions);
    }
    encoder->wraps = encoder->exit != NO_INSERTION;
    for (uint32_t call = 0; encoder->wraps && call < il_count(encoder->body); call++)
        if (il_is_tail_call(encoder->body, call))
            for (uint32_t i = il_first_prefix(encoder->body, call); i <= call; i++)
                layout->slots[i].moves = true;
    return true;
}

static uint32_t position(const struct encoder *encoder)
{
    return (uint32_t)encoder->layout->code.size;
}

static void put_insertion(struct encoder *encoder, int32_t number)
{
    if (number == NO_INSERTION)
        return;
    const struct il_edit *edit = encoder->edit;
    const struct il_insertion *insertion = &edit->insertions[number];
    bool last = number + 1 == arrlen(edit->insertions);
    size_t code_end = last ? edit->code.size : insertion[1].code_start;
    size_t mark_end = last ? arrlenu(edit->marks) : insertion[1].first_mark;
    for (size_t i = insertion->first_mark; i < mark_end; i++) {
        struct il_mark mark = edit->marks[i];
        mark.offset += position(encoder);
        arrput(encoder->out->marks, mark);
    }
    buffer_append(&encoder->layout->code, buffer_text(&edit->code) + insertion->code_start,
                  code_end - insertion->code_start);
}

// `target` is an instruction, or the count for the way out: the source's stub, or the epilogue.
static void put_branch(struct encoder *encoder, uint32_t source, enum il_opcode opcode,
                       uint32_t target)
{
    if (encoder->layout->slots[source].wide)
        opcode = il_long_form(opcode);
    uint32_t at = position(encoder) + 1;
    il_append_instruction(&encoder->layout->code, opcode, 0);
    struct fixup fixup = {at, position(encoder), source, target, opcode != il_long_form(opcode)};
    arrput(encoder->layout->fixups, fixup);
}

static void set_distance(struct encoder *encoder, uint32_t at, uint32_t base, uint32_t to,
                         size_t size)
{
    uint32_t distance = to - base;
    memcpy(encoder->layout->code.data + at, &distance, size);
}

// A way with inserted code leads to a detour, which stands right behind the branch so that it is
// in the same protected region, and which the fall-through way jumps over.
static void put_condition(struct encoder *encoder, uint32_t index)
{
    struct il_layout *layout = encoder->layout;
    const struct il_instruction *branch = &encoder->body->instructions[index];
    uint32_t count = branch->target_count, detours = 0;
    for (uint32_t way = 0; way < count; way++)
        detours += layout->way_insertions[branch->first_target + way] != NO_INSERTION;
    if (branch->opcode != IL_SWITCH && !detours) {
        put_branch(encoder, index, branch->opcode, il_way_target(encoder->body, index, 0));
        put_insertion(encoder, layout->slots[index].fall_way);
        return;
    }

    buffer_u8(&layout->code, (uint8_t)il_long_form(branch->opcode));
    if (branch->opcode == IL_SWITCH)
        buffer_u32(&layout->code, count);
    uint32_t table = position(encoder), base = table + 4 * count;
    buffer_extend(&layout->code, base - table);
    put_insertion(encoder, layout->slots[index].fall_way);
    uint32_t skip = position(encoder);
    if (detours)
        il_append_instruction(&layout->code, IL_BR, 0);
    for (uint32_t way = 0; way < count; way++) {
        uint32_t at = table + 4 * way, target = il_way_target(encoder->body, index, way);
        int32_t insertion = layout->way_insertions[branch->first_target + way];
        if (insertion == NO_INSERTION) {
            arrput(layout->fixups, ((struct fixup){at, base, index, target}));
        } else {
            set_distance(encoder, at, base, position(encoder), 4);
            put_insertion(encoder, insertion);
            put_branch(encoder, index, IL_BR_S, target);
        }
    }
    if (detours)
        set_distance(encoder, skip + 1, skip + LONG_BRANCH_SIZE, position(encoder), 4);
}

static void put_original(struct encoder *encoder, uint32_t first, uint32_t last)
{
    const struct il_body *body = encoder->body;
    buffer_append(&encoder->layout->code, body->code.data + il_offset(body, first),
                  il_offset(body, last + 1) - il_offset(body, first));
}

static bool has_stub(const struct encoder *encoder, uint32_t index)
{
    return encoder->layout->slots[index].moves && il_flow(encoder->body, index) != FLOW_PREFIX;
}

static void put_stub(struct encoder *encoder, uint32_t call)
{
    struct slot *slot = &encoder->layout->slots[call];
    slot->stub = position(encoder);
    put_insertion(encoder, encoder->exit);
    put_insertion(encoder, slot->reload);
    put_original(encoder, il_first_prefix(encoder->body, call), call);
    if (encoder->body->instructions[call].opcode != IL_JMP)
        il_append_instruction(&encoder->layout->code, IL_RET, 0);
}

static void put_instruction(struct encoder *encoder, uint32_t index)
{
    const struct il_body *body = encoder->body;
    const struct il_instruction *instruction = &body->instructions[index];
    struct buffer *code = &encoder->layout->code;
    if (has_stub(encoder, index)) {
        put_insertion(encoder, encoder->layout->slots[index].spill);
        put_branch(encoder, index, IL_LEAVE_S, il_count(body));
    } else if (encoder->layout->slots[index].moves) {
        il_append_instruction(code, IL_NOP, 0); // so that no two entries of the map coincide
    } else if (encoder->wraps && instruction->opcode == IL_RET) {
        if (encoder->edit->result_local != IL_NO_LOCAL)
            il_append_local(code, IL_STLOC, (uint16_t)encoder->edit->result_local);
        put_branch(encoder, index, IL_LEAVE_S, il_count(body));
        encoder->returns = true;
    } else if (il_flow(body, index) == FLOW_CONDITION) {
        put_condition(encoder, index);
    } else if (instruction->target_count) {
        put_branch(encoder, index, instruction->opcode, il_way_target(body, index, 0));
    } else {
        put_original(encoder, index, index);
        put_insertion(encoder, encoder->layout->slots[index].fall_way);
    }
}

static void put_code(struct encoder *encoder)
{
    struct il_layout *layout = encoder->layout;
    uint32_t count = il_count(encoder->body);
    buffer_truncate(&layout->code, 0);
    array_clear(layout->fixups);
    array_clear(encoder->out->marks);
    put_insertion(encoder, encoder->entry);
    for (uint32_t i = 0; i < count; i++) {
        layout->slots[i].position = position(encoder);
        put_insertion(encoder, layout->slots[i].handler);
        put_insertion(encoder, layout->slots[i].before);
        put_instruction(encoder, i);
    }
    layout->slots[count].position = position(encoder);
    if (!encoder->wraps)
        return;
    put_insertion(encoder, encoder->exit);
    il_append_instruction(&layout->code, IL_ENDFINALLY, 0);
    encoder->epilogue = position(encoder);
    if (encoder->returns) {
        put_insertion(encoder, encoder->exit);
        if (encoder->edit->result_local != IL_NO_LOCAL)
            il_append_local(&layout->code, IL_LDLOC, (uint16_t)encoder->edit->result_local);
        il_append_instruction(&layout->code, IL_RET, 0);
    }
    for (uint32_t i = 0; i < count; i++)
        if (has_stub(encoder, i))
            put_stub(encoder, i);
}

// False if a branch had to be widened.
static bool resolve_branches(struct encoder *encoder)
{
    struct slot *slots = encoder->layout->slots;
    bool all_reach = true;
    array_each (fixup, encoder->layout->fixups) {
        uint32_t to = slots[fixup->target].position;
        if (fixup->target == il_count(encoder->body))
            to = has_stub(encoder, fixup->source) ? slots[fixup->source].stub : encoder->epilogue;
        int64_t distance = (int64_t)to - fixup->base;
        if (fixup->is_short && (distance < INT8_MIN || distance > INT8_MAX)) {
            slots[fixup->source].wide = true;
            all_reach = false;
        }
        set_distance(encoder, fixup->at, fixup->base, to, fixup->is_short ? 1 : 4);
    }
    return all_reach;
}

static void put_clause(struct buffer *out, enum il_clause_kind kind, uint32_t try_start,
                       uint32_t try_end, uint32_t handler_start, uint32_t handler_end,
                       uint32_t extra)
{
    uint32_t words[] = {
        kind, try_start, try_end - try_start, handler_start, handler_end - handler_start, extra};
    buffer_append(out, words, sizeof words);
}

static void put_clauses(const struct encoder *encoder, size_t section_size)
{
    const struct slot *slots = encoder->layout->slots;
    struct buffer *out = &encoder->out->bytes;
    buffer_align(out, 4);
    buffer_u32(out, IL_SECTION_CLAUSES | IL_SECTION_FAT | (uint32_t)section_size << 8);
    array_each (clause, encoder->body->clauses) {
        bool filters = clause->kind == CLAUSE_FILTER;
        put_clause(out, clause->kind, slots[clause->try_start].position,
                   slots[clause->try_end].position, slots[clause->handler_start].position,
                   slots[clause->handler_end].position,
                   filters ? slots[clause->filter_start].position : clause->type_token);
    }
    if (encoder->wraps) { // last, because inner clauses must come before outer ones
        uint32_t end = slots[il_count(encoder->body)].position;
        put_clause(out, CLAUSE_FAULT, slots[0].position, end, end, encoder->epilogue, 0);
    }
}

static bool put_body(const struct encoder *encoder, bool fat, struct error *error)
{
    const struct il_body *body = encoder->body;
    struct buffer *out = &encoder->out->bytes;
    uint32_t max_stack = (uint32_t)body->max_stack + encoder->edit->stack;
    size_t clauses = arrlenu(body->clauses) + encoder->wraps;
    size_t section_size = IL_SECTION_HEADER_SIZE + clauses * IL_FAT_CLAUSE_SIZE;
    if (max_stack > UINT16_MAX)
        return error_set(error, "its evaluation stack has no room for a probe");
    if (section_size > MAX_SECTION_SIZE)
        return error_set(error, "it has too many exception clauses");

    buffer_truncate(out, 0);
    // init_locals also decides whether stackalloc zeroes its memory.
    if (fat || clauses || body->locals_token || body->init_locals ||
        max_stack > IL_TINY_MAX_STACK || position(encoder) >= TINY_CODE_LIMIT) {
        buffer_u16(out, IL_HEADER_FAT | (IL_FAT_HEADER_SIZE / 4) << 12 |
                            (clauses ? IL_HEADER_MORE_SECTIONS : 0) |
                            (body->init_locals ? IL_HEADER_INIT_LOCALS : 0));
        buffer_u16(out, (uint16_t)max_stack);
        buffer_u32(out, position(encoder));
        buffer_u32(out, body->locals_token);
    } else {
        buffer_u8(out, (uint8_t)(IL_HEADER_TINY | position(encoder) << 2));
    }
    array_each (mark, encoder->out->marks)
        mark->offset += (uint32_t)out->size;
    buffer_append(out, encoder->layout->code.data, position(encoder));
    if (clauses)
        put_clauses(encoder, section_size);
    return true;
}

bool il_encode(const struct il_body *body, const struct il_edit *edit, bool fat_header,
               struct il_encoded *encoded, struct error *error)
{
    if (!encoded->layout)
        encoded->layout = xcalloc(1, sizeof *encoded->layout);
    struct encoder encoder = {body, edit, encoded->layout, encoded, NO_INSERTION, NO_INSERTION};
    if (!place_insertions(&encoder, error))
        return false;
    put_code(&encoder);
    for (int pass = 1; !resolve_branches(&encoder); pass++) {
        if (pass == PASSES_BEFORE_ALL_WIDE)
            array_each (slot, encoder.layout->slots)
                slot->wide = true;
        put_code(&encoder);
    }

    arrsetlen(encoded->map, il_count(body));
    for (uint32_t i = 0; i < il_count(body); i++) // entry code belongs to the first instruction
        encoded->map[i] =
            (struct il_moved){il_offset(body, i), i ? encoder.layout->slots[i].position : 0};
    for (uint32_t i = 0; i < il_count(body); i++) {
        if (!has_stub(&encoder, i))
            continue;
        uint32_t old_offset = il_offset(body, il_first_prefix(body, i));
        arrput(encoded->map, ((struct il_moved){old_offset, encoder.layout->slots[i].stub}));
    }
    return put_body(&encoder, fat_header, error);
}
