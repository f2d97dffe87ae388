// The IL instruction set.
#pragma once

#include <stdint.h>

enum il_opcode {
#define OPCODE(symbol, number, name, operand, flow) IL_##symbol = (number),
#include "il/opcodes.def"
#undef OPCODE
    IL_OPCODE_LIMIT
};

enum {
    IL_TWO_BYTE_LEAD = 0xfe,
    IL_TWO_BYTE_BASE = 0x100
};

enum il_operand {
    OPERAND_NONE,
    OPERAND_I8,
    OPERAND_U8,
    OPERAND_U16,
    OPERAND_I32,
    OPERAND_I64,
    OPERAND_F32,
    OPERAND_F64,
    OPERAND_TOKEN,
    OPERAND_SHORT_TARGET,
    OPERAND_TARGET,
    OPERAND_TARGETS
};

enum il_flow {
    FLOW_NEXT,      // always reaches the next instruction
    FLOW_MAY_THROW, // calls included
    FLOW_PREFIX,
    FLOW_CONDITION,
    FLOW_JUMP,
    FLOW_LEAVE,
    FLOW_END
};

struct il_opcode_info {
    const char *name; // NULL for a number that is no instruction
    enum il_operand operand;
    enum il_flow flow;
};

extern const struct il_opcode_info il_opcodes[IL_OPCODE_LIMIT];

// For a switch, the size of its count alone.
static inline unsigned il_operand_size(enum il_operand operand)
{
    static const uint8_t sizes[] = {
        [OPERAND_I8] = 1,     [OPERAND_U8] = 1,      [OPERAND_U16] = 2,
        [OPERAND_I32] = 4,    [OPERAND_I64] = 8,     [OPERAND_F32] = 4,
        [OPERAND_F64] = 8,    [OPERAND_TOKEN] = 4,   [OPERAND_SHORT_TARGET] = 1,
        [OPERAND_TARGET] = 4, [OPERAND_TARGETS] = 4,
    };
    return sizes[operand];
}

// The same branch with a four-byte distance. Any other opcode is returned as it is.
static inline enum il_opcode il_long_form(enum il_opcode opcode)
{
    if (opcode >= IL_BR_S && opcode <= IL_BLT_UN_S)
        return opcode + (IL_BR - IL_BR_S);
    return opcode == IL_LEAVE_S ? IL_LEAVE : opcode;
}
