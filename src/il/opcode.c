#include "il/opcode.h"

const struct il_opcode_info il_opcodes[IL_OPCODE_LIMIT] = {
#define OPCODE(symbol, number, name, operand, flow) \
    [number] = {name, OPERAND_##operand, FLOW_##flow},
#include "il/opcodes.def"
#undef OPCODE
};
