#include "il/edit.h"

void il_edit_deinit(struct il_edit *edit)
{
    arrfree(edit->insertions);
    arrfree(edit->marks);
    buffer_deinit(&edit->code);
}

void il_edit_clear(struct il_edit *edit)
{
    array_clear(edit->insertions);
    array_clear(edit->marks);
    buffer_truncate(&edit->code, 0);
    edit->stack = 0;
}

void il_insert(struct il_edit *edit, enum il_place place, uint32_t index, uint32_t way)
{
    struct il_insertion insertion = {place, index, way, (uint32_t)edit->code.size,
                                     (uint32_t)arrlenu(edit->marks)};
    arrput(edit->insertions, insertion);
}

void il_append_instruction(struct buffer *out, enum il_opcode opcode, uint64_t operand)
{
    if ((int)opcode >= IL_TWO_BYTE_BASE)
        buffer_u8(out, IL_TWO_BYTE_LEAD);
    buffer_u8(out, (uint8_t)opcode);
    buffer_append(out, &operand, il_operand_size(il_opcodes[opcode].operand));
}

void il_append_local(struct buffer *out, enum il_opcode opcode, uint16_t local)
{
    bool load = opcode == IL_LDLOC;
    if (local < 4)
        opcode = (load ? IL_LDLOC_0 : IL_STLOC_0) + local;
    else if (local <= UINT8_MAX)
        opcode = load ? IL_LDLOC_S : IL_STLOC_S;
    il_append_instruction(out, opcode, local);
}

void il_emit(struct il_edit *edit, enum il_opcode opcode, uint64_t operand)
{
    il_append_instruction(&edit->code, opcode, operand);
}

void il_emit_local(struct il_edit *edit, enum il_opcode opcode, uint16_t local)
{
    il_append_local(&edit->code, opcode, local);
}

void il_emit_mark(struct il_edit *edit, uint32_t ahead, uint32_t kind, uint32_t value)
{
    uint32_t offset = (uint32_t)edit->code.size + ahead - arrlast(edit->insertions).code_start;
    arrput(edit->marks, ((struct il_mark){offset, kind, value}));
}
