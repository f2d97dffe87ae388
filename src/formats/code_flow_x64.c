// The encodings are those of Intel's manual, volume 2, appendix A. Those that begin with a VEX
// prefix end a path.
#include "base/cursor.h"
#include "formats/code_flow.h"

enum {
    RSP = 4,
    RBP = 5,
    REX_B = 1,
    REX_R = 4,
    REX_W = 8,
    TWO_BYTES = 0x100,
    NOT_A_REGISTER = 16
};

// What follows each opcode. m: a ModRM operand; b: a byte; z: four bytes, or two after 0x66;
// B and Z: a ModRM operand and then those; p: it is a prefix; x: we do not follow it.
static const char operands[] = "mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxx"  // 00
                               "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"  // 20
                               "pppppppppppppppp................"  // 40
                               "xxxmppppzZbBxxxxbbbbbbbbbbbbbbbb"  // 60
                               "BZxBmmmmmmmmmmmx..........x.xx.."  // 80
                               "xxxx....bz......bbbbbbbbzzzzzzzz"  // a0
                               "BBx.xxBZx.xxxxxxmmmmxxx.mmmmmmmm"  // c0
                               "xxxxxxxxzzxbxxxxpxppx.mm......mm"  // e0
                               "mmmmx.xxxxxxxmxxmmmmmmmmmmmmmmmm"  // 0f 00
                               "xxxxxxxxmmmmmmmmx.xxxxxxxxxxxxxx"  // 0f 20
                               "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"  // 0f 40
                               "mmmmmmmmmmmmmmmmBBBBmmm.xxxxmmmm"  // 0f 60
                               "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm"  // 0f 80
                               "xx.mBmxxxxxmBmmmmmmmmmmmmxBmmmmm"  // 0f a0
                               "mmBmBBBm........mmmmmmmmmmmmmmmm"  // 0f c0
                               "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx"; // 0f e0

struct encoding {
    unsigned opcode, rex;
    unsigned reg;    // or the rest of the opcode
    unsigned direct; // the other operand, if it is a register
    unsigned base;   // the other operand, if it is a register plus `displacement`
    int32_t displacement, immediate;
};

static void read_modrm(struct cursor *in, struct encoding *encoding)
{
    unsigned modrm = cursor_u8(in), mode = modrm >> 6, rm = modrm & 7;
    unsigned high = encoding->rex & REX_B ? 8 : 0;
    encoding->reg = (modrm >> 3 & 7) | (encoding->rex & REX_R ? 8 : 0);
    if (mode == 3) {
        encoding->direct = rm | high;
        return;
    }
    unsigned sib = rm == RSP ? cursor_u8(in) : RSP << 3 | rm;
    bool is_absolute = mode == 0 && (sib & 7) == RBP;
    if (!is_absolute && (sib >> 3 & 7) == RSP)
        encoding->base = (sib & 7) | high;
    if (mode || is_absolute)
        encoding->displacement = mode == 1 ? cursor_i8(in) : cursor_i32(in);
}

static struct encoding read_encoding(struct cursor *in)
{
    struct encoding encoding = {.direct = NOT_A_REGISTER, .base = NOT_A_REGISTER};
    bool is_narrow = false;
    for (int i = 0; operands[encoding.opcode = cursor_u8(in)] == 'p' && i < 14; i++) {
        is_narrow |= encoding.opcode == 0x66;
        encoding.rex = encoding.opcode >> 4 == 4 ? encoding.opcode : 0;
    }
    if (encoding.opcode == 0x0f)
        encoding.opcode = TWO_BYTES | cursor_u8(in);
    char form = operands[encoding.opcode];
    if (form == 'm' || form == 'B' || form == 'Z')
        read_modrm(in, &encoding);
    if ((encoding.opcode == 0xf6 || encoding.opcode == 0xf7) && encoding.reg < 2) // test
        form = encoding.opcode == 0xf6 ? 'b' : 'z';
    if (form == 'b' || form == 'B')
        encoding.immediate = (int32_t)cursor_i8(in);
    else if (encoding.opcode >> 3 == 0xb8 >> 3 && (encoding.rex & REX_W))
        cursor_u64(in);
    else if (form == 'z' || form == 'Z')
        encoding.immediate = is_narrow && !(encoding.rex & REX_W) ? cursor_u16(in) : cursor_i32(in);
    else if (form == 'x' || form == 'p')
        cursor_fail(in);
    return encoding;
}

static enum flow flow_of(const struct encoding *encoding)
{
    unsigned opcode = encoding->opcode;
    if (opcode >> 4 == 7 || opcode >> 4 == (TWO_BYTES | 0x80) >> 4)
        return FLOW_BRANCHES;
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMPS;
    if (opcode == 0xe8 || (opcode == 0xff && encoding->reg == 2))
        return FLOW_CALLS;
    if (opcode == 0xff && encoding->reg == 4)
        return FLOW_STOPS;
    return opcode == 0xc3 ? FLOW_RETURNS : FLOW_CONTINUES;
}

static void note_pushes_and_pops(const struct encoding *encoding, struct instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    bool is_of_fp = (opcode & 7) == RBP && !(encoding->rex & REX_B);
    if (opcode >> 4 == 5) {
        instruction->freed = opcode & 8 ? 8 : -8;
        if (is_of_fp)
            instruction->fp.kind = opcode & 8 ? LOADED : STORED;
    } else if (opcode == 0x68 || opcode == 0x6a || (opcode == 0xff && encoding->reg == 6)) {
        instruction->freed = -8;
    } else if (opcode == 0xc9) { // leave
        instruction->change = SP_FROM_FP;
        instruction->fp.kind = LOADED;
        instruction->freed = 8;
    } else if (opcode == 0xc3) {
        instruction->return_address.kind = LOADED;
        instruction->freed = 8;
    }
}

static void note_arithmetic(const struct encoding *encoding, struct instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    if ((opcode == 0x81 || opcode == 0x83) && encoding->direct == RSP) {
        if (encoding->reg == 0 || encoding->reg == 5) // add, sub
            instruction->freed = (int32_t)(encoding->immediate * (encoding->reg ? INT64_C(-1) : 1));
        else if (encoding->reg != 7) // cmp
            instruction->change = SP_UNKNOWN;
        return;
    }
    bool loads = opcode == 0x8b || opcode == 0x8d;                    // mov, lea
    bool stores = opcode == 0x89 || opcode == 0x01 || opcode == 0x29; // mov, add, sub
    unsigned to = loads ? encoding->reg : stores ? encoding->direct : NOT_A_REGISTER;
    unsigned from = opcode == 0x8d   ? encoding->base
                    : opcode == 0x8b ? encoding->direct
                    : opcode == 0x89 ? encoding->reg
                                     : NOT_A_REGISTER;
    instruction->displacement = encoding->displacement;
    if (to == RSP && from == RSP)
        instruction->freed = encoding->displacement;
    else if (to == RSP)
        instruction->change = from == RBP ? SP_FROM_FP : SP_UNKNOWN;
    else if (to == RBP && from == RSP)
        instruction->change = FP_FROM_SP;
}

struct instruction instruction_decode(struct span code, uint64_t offset)
{
    struct cursor in = cursor_at(code, offset);
    struct encoding encoding = read_encoding(&in);
    if (in.failed)
        return (struct instruction){FLOW_STOPS};
    struct instruction instruction = {flow_of(&encoding), (uint32_t)(in.position - offset)};
    instruction.jump = (int64_t)instruction.size + encoding.immediate;
    note_arithmetic(&encoding, &instruction);
    note_pushes_and_pops(&encoding, &instruction);
    return instruction;
}
