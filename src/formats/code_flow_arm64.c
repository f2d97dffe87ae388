// The encodings are those of the Arm Architecture Reference Manual, "A64 instruction set encoding".
#include "base/cursor.h"
#include "formats/code_flow.h"
#include "formats/register_numbers_arm64.h"

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static struct instruction flow_of(uint32_t word)
{
    if ((word & 0xfc000000) == 0x14000000) // b
        return (struct instruction){FLOW_JUMPS, .jump = signed_field(word, 0, 26) * INT64_C(4)};
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // b.cond, cbz
        return (struct instruction){FLOW_BRANCHES, .jump = signed_field(word, 5, 19) * INT64_C(4)};
    if ((word & 0x7e000000) == 0x36000000) // tbz
        return (struct instruction){FLOW_BRANCHES, .jump = signed_field(word, 5, 14) * INT64_C(4)};
    if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000) // bl, blr
        return (struct instruction){FLOW_CALLS};
    if ((word & 0xfffff000) == 0xd65f0000)
        return (struct instruction){FLOW_RETURNS};
    bool stops = (word & 0xfe000000) == 0xd6000000 || // br
                 (word & 0xffe00000) == 0xd4200000 || // brk
                 word >> 16 == 0;                     // udf
    return (struct instruction){stops ? FLOW_STOPS : FLOW_CONTINUES};
}

static void note_register(struct instruction *instruction, unsigned number, bool loads, int32_t at)
{
    if (number == FP || number == LR)
        *(number == FP ? &instruction->fp : &instruction->return_address) =
            (struct transfer){loads ? LOADED : STORED, at};
}

// For an instruction whose base register is the stack pointer.
static void note_access(uint32_t word, struct instruction *instruction)
{
    bool is_vector = word >> 26 & 1, loads = word >> 22 & 1;
    bool is_pair = (word & 0x3a000000) == 0x28000000, writes_back, indexes_after;
    int32_t offset;
    if (is_pair) {
        offset = signed_field(word, 15, 7) * (4 << (is_vector ? word >> 30 : word >> 31));
        writes_back = word >> 23 & 1;
        indexes_after = (word >> 23 & 3) == 1;
    } else if ((word & 0x3b200400) == 0x38000400) {
        offset = signed_field(word, 12, 9);
        writes_back = true;
        indexes_after = !(word >> 11 & 1);
    } else if ((word & 0xff800000) == 0xf9000000) {
        offset = (int32_t)(word >> 10 & 0xfff) * 8;
        writes_back = indexes_after = false;
    } else {
        return;
    }
    instruction->freed = writes_back ? offset : 0;
    if (is_vector || !(word >> 31))
        return;
    note_register(instruction, word & 31, loads, indexes_after ? 0 : offset);
    if (is_pair)
        note_register(instruction, word >> 10 & 31, loads, (indexes_after ? 0 : offset) + 8);
}

static void note_arithmetic(uint32_t word, struct instruction *instruction)
{
    unsigned to = word & 31, from = word >> 5 & 31;
    if (to == SP && ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000))
        instruction->change = SP_UNKNOWN;  // add or sub of a register; and
    if ((word & 0xbf800000) != 0x91000000) // add or sub of a number
        return;
    int32_t amount = (int32_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
    instruction->displacement = word >> 30 & 1 ? -amount : amount;
    if (to == SP && from == SP)
        instruction->freed = instruction->displacement;
    else if (to == SP)
        instruction->change = from == FP ? SP_FROM_FP : SP_UNKNOWN;
    else if (to == FP && from == SP)
        instruction->change = FP_FROM_SP;
}

struct instruction instruction_decode(struct span code, uint64_t offset)
{
    struct cursor in = cursor_at(code, offset);
    uint32_t word = cursor_u32(&in);
    struct instruction instruction = flow_of(word);
    instruction.size = sizeof word;
    note_arithmetic(word, &instruction);
    if ((word >> 5 & 31) == SP)
        note_access(word, &instruction);
    return instruction;
}
