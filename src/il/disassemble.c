#include "il/disassemble.h"

#include <inttypes.h>

void il_describe_instruction(struct buffer *out, const struct il_body *body, uint32_t index)
{
    const struct il_instruction *instruction = &body->instructions[index];
    const struct il_opcode_info *info = &il_opcodes[instruction->opcode];
    union {
        uint64_t bits;
        float f32;
        double f64;
    } operand = {instruction->operand};
    buffer_printf(out, "IL_%04x: %s", instruction->offset, info->name);
    switch (info->operand) {
    case OPERAND_NONE:
        break;
    case OPERAND_I8:
        buffer_printf(out, " %d", (int8_t)operand.bits);
        break;
    case OPERAND_U8:
    case OPERAND_U16:
    case OPERAND_I32:
        buffer_printf(out, " %" PRId32, (int32_t)operand.bits);
        break;
    case OPERAND_I64:
        buffer_printf(out, " %" PRId64, (int64_t)operand.bits);
        break;
    case OPERAND_F32:
        buffer_printf(out, " %.9g", operand.f32);
        break;
    case OPERAND_F64:
        buffer_printf(out, " %.17g", operand.f64);
        break;
    case OPERAND_TOKEN:
        buffer_printf(out, " 0x%08" PRIx64, operand.bits);
        break;
    case OPERAND_SHORT_TARGET:
    case OPERAND_TARGET:
    case OPERAND_TARGETS:
        for (uint32_t way = 0; way < instruction->target_count; way++)
            buffer_printf(out, "%s IL_%04x", way ? "," : "",
                          il_offset(body, il_way_target(body, index, way)));
        break;
    }
}

void il_describe_clause(struct buffer *out, const struct il_body *body,
                        const struct il_clause *clause)
{
    buffer_printf(out, "try IL_%04x to IL_%04x ", il_offset(body, clause->try_start),
                  il_offset(body, clause->try_end));
    if (clause->kind == CLAUSE_CATCH)
        buffer_printf(out, "catch 0x%08" PRIx32, clause->type_token);
    else if (clause->kind == CLAUSE_FILTER)
        buffer_printf(out, "filter IL_%04x handler", il_offset(body, clause->filter_start));
    else
        buffer_string(out, clause->kind == CLAUSE_FINALLY ? "finally" : "fault");
    buffer_printf(out, " IL_%04x to IL_%04x", il_offset(body, clause->handler_start),
                  il_offset(body, clause->handler_end));
}
