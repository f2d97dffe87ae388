#include "il/body.h"

#include "base/bisect.h"
#include "base/cursor.h"

void il_body_deinit(struct il_body *body)
{
    arrfree(body->instructions);
    arrfree(body->targets);
    arrfree(body->clauses);
}

bool il_index_at(const struct il_body *body, uint64_t offset, uint32_t *index)
{
    uint32_t low = (uint32_t)bisect(i, il_count(body), body->instructions[i].offset < offset);
    *index = low;
    return il_offset(body, low) == offset && (low == 0 || il_flow(body, low - 1) != FLOW_PREFIX);
}

uint32_t il_first_prefix(const struct il_body *body, uint32_t index)
{
    while (index > 0 && il_flow(body, index - 1) == FLOW_PREFIX)
        index--;
    return index;
}

bool il_has_prefix(const struct il_body *body, uint32_t index, enum il_opcode prefix)
{
    for (uint32_t i = il_first_prefix(body, index); i < index; i++)
        if (body->instructions[i].opcode == prefix)
            return true;
    return false;
}

bool il_is_tail_call(const struct il_body *body, uint32_t index)
{
    return body->instructions[index].opcode == IL_JMP ||
           (il_flow(body, index) != FLOW_PREFIX && il_has_prefix(body, index, IL_TAIL));
}

bool il_has_tail_call(const struct il_body *body)
{
    array_each (instruction, body->instructions)
        if (instruction->opcode == IL_TAIL || instruction->opcode == IL_JMP)
            return true;
    return false;
}

bool il_returns_tail_call(const struct il_body *body, uint32_t index)
{
    return body->instructions[index].opcode == IL_RET && index > 0 &&
           il_has_prefix(body, index - 1, IL_TAIL);
}

// Leaves offsets in the body's targets. One that lies before the code wraps to far beyond it.
static void decode_operand(struct cursor *code, struct il_body *body,
                           struct il_instruction *instruction)
{
    enum il_operand operand = il_opcodes[instruction->opcode].operand;
    instruction->first_target = (uint32_t)arrlenu(body->targets);
    if (operand == OPERAND_SHORT_TARGET || operand == OPERAND_TARGET) {
        int32_t distance = operand == OPERAND_TARGET ? cursor_i32(code) : cursor_i8(code);
        arrput(body->targets, (uint32_t)code->position + (uint32_t)distance);
    } else if (operand == OPERAND_TARGETS) {
        struct cursor table = cursor_of(cursor_bytes(code, (uint64_t)cursor_u32(code) * 4));
        while (cursor_remaining(&table)) {
            uint32_t distance = cursor_u32(&table);
            arrput(body->targets, (uint32_t)code->position + distance);
        }
    } else if (operand != OPERAND_NONE) {
        cursor_copy(code, il_operand_size(operand), &instruction->operand);
    }
    instruction->target_count = (uint32_t)arrlenu(body->targets) - instruction->first_target;
}

static bool decode_code(struct il_body *body, struct error *error)
{
    struct cursor code = cursor_of(body->code);
    while (cursor_remaining(&code)) {
        struct il_instruction instruction = {.offset = (uint32_t)code.position};
        unsigned number = cursor_u8(&code);
        if (number == IL_TWO_BYTE_LEAD)
            number = IL_TWO_BYTE_BASE + cursor_u8(&code);
        if (number >= IL_OPCODE_LIMIT || !il_opcodes[number].name)
            return error_set(error, "unknown opcode at IL_%04x", instruction.offset);
        instruction.opcode = number;
        decode_operand(&code, body, &instruction);
        if (code.failed)
            return error_set(error, "the code ends inside IL_%04x", instruction.offset);
        arrput(body->instructions, instruction);
    }
    if (il_count(body) == 0)
        return error_set(error, "the body has no code");
    if (il_falls_through(body, il_count(body) - 1))
        return error_set(error, "control runs off the end of the code");
    array_each (target, body->targets) {
        uint32_t offset = *target;
        if (!il_index_at(body, offset, target) || *target == il_count(body))
            return error_set(error, "a branch goes to IL_%04x, where no instruction starts",
                             offset);
    }
    return true;
}

static bool decode_region(struct cursor *section, bool fat, const struct il_body *body,
                          uint32_t *start, uint32_t *end)
{
    uint64_t offset = fat ? cursor_u32(section) : cursor_u16(section);
    uint64_t size = fat ? cursor_u32(section) : cursor_u8(section);
    return size > 0 && il_index_at(body, offset, start) && il_index_at(body, offset + size, end);
}

static bool decode_clause(struct cursor *section, bool fat, struct il_body *body,
                          struct error *error)
{
    uint32_t kind = fat ? cursor_u32(section) : cursor_u16(section);
    if (kind > CLAUSE_FINALLY && kind != CLAUSE_FAULT)
        return error_set(error, "unknown kind of exception clause %u", kind);
    struct il_clause clause = {.kind = kind};
    bool valid = decode_region(section, fat, body, &clause.try_start, &clause.try_end) &&
                 decode_region(section, fat, body, &clause.handler_start, &clause.handler_end);
    uint32_t extra = cursor_u32(section);
    if (kind == CLAUSE_FILTER)
        valid = valid && il_index_at(body, extra, &clause.filter_start) &&
                clause.filter_start < clause.handler_start;
    else if (kind == CLAUSE_CATCH)
        clause.type_token = extra;
    if (!valid)
        return error_set(error, "an exception clause does not lie on whole instructions");
    arrput(body->clauses, clause);
    return true;
}

static bool decode_sections(struct cursor *cursor, struct il_body *body, struct error *error)
{
    for (bool more = true; more;) {
        cursor_align(cursor, 4);
        uint32_t header = cursor_u32(cursor);
        bool fat = header & IL_SECTION_FAT;
        more = header & IL_SECTION_MORE;
        uint32_t size = fat ? header >> 8 : (header >> 8) & 0xff;
        // Some compilers leave the header out of the size, so the runtime divides it as it is.
        size_t clause_size = fat ? IL_FAT_CLAUSE_SIZE : IL_SMALL_CLAUSE_SIZE;
        struct cursor section = cursor_of(cursor_bytes(cursor, size / clause_size * clause_size));
        if (cursor->failed)
            return error_set(error, "the exception clauses are cut short");
        if ((header & 0x3f) != IL_SECTION_CLAUSES)
            return error_set(error, "unknown kind of section %u", header & 0x3f);
        while (cursor_remaining(&section))
            if (!decode_clause(&section, fat, body, error))
                return false;
    }
    return true;
}

bool il_body_decode(struct span bytes, struct il_body *body, struct error *error)
{
    array_clear(body->instructions);
    array_clear(body->targets);
    array_clear(body->clauses);

    struct cursor cursor = cursor_of(bytes);
    unsigned flags = 0;
    uint32_t code_size;
    int format = cursor_peek(&cursor) & IL_HEADER_FORMAT_MASK;
    if (format == IL_HEADER_TINY) {
        code_size = cursor_u8(&cursor) >> 2;
        body->max_stack = IL_TINY_MAX_STACK;
        body->locals_token = 0;
    } else {
        flags = cursor_u16(&cursor);
        body->max_stack = cursor_u16(&cursor);
        code_size = cursor_u32(&cursor);
        body->locals_token = cursor_u32(&cursor);
        size_t header_size = (size_t)(flags >> 12) * 4;
        if (format != IL_HEADER_FAT || header_size < IL_FAT_HEADER_SIZE)
            return error_set(error, "the body has no valid header");
        cursor_seek(&cursor, header_size);
    }
    if (code_size > IL_MAX_CODE_SIZE)
        return error_set(error, "the code is larger than %d MiB", IL_MAX_CODE_SIZE >> 20);
    body->init_locals = flags & IL_HEADER_INIT_LOCALS;
    body->code = cursor_bytes(&cursor, code_size);
    if (cursor.failed)
        return error_set(error, "the body is cut short");
    return decode_code(body, error) &&
           (!(flags & IL_HEADER_MORE_SECTIONS) || decode_sections(&cursor, body, error));
}
