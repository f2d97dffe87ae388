// The unwind data is that of Microsoft's "x64 exception handling".
#include "formats/machine_x64.h"

const int dwarf_sp = 7, dwarf_fp = 6, dwarf_return_address = 16;

const struct unwind_rule stub_rules[] = {{UNWIND_FROM_SP, 8, -8},
                                         {UNWIND_FROM_SP, 16, -8},
                                         {UNWIND_FROM_SP, 24, -8},
                                         {UNWIND_FROM_SP, 32, -8}};
const size_t stub_rule_count = COUNT_OF(stub_rules);

const size_t runtime_function_size = sizeof(struct runtime_function);

const uint64_t code_address_mask = UINT64_MAX;

enum {
    RBP = 5,
    FLAG_CHAINED = 4,
    LONGEST_PROLOG = 384 // bytes
};

enum operation {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    EPILOG,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR,
    SET_FRAME_LARGE = 11 // the runtime's own
};

#define BYTES(text) span_of(text, sizeof(text) - 1)

struct runtime_function machine_read_function(struct cursor *table, struct span image)
{
    (void)image;
    struct runtime_function function;
    cursor_copy(table, sizeof function, &function);
    return function;
}

struct span machine_unwind_data(struct span bytes)
{
    struct cursor in = cursor_at(bytes, 2);
    span_slice(bytes, 0, 4 + 2 * (size_t)cursor_u8(&in), &bytes);
    return bytes;
}

// What the steps that have been undone so far add up to. Heights count from the stack pointer.
struct undoing {
    struct unwind_rule rule;
    int64_t height, fp_height, frame_base;
};

// Undoes the part of the prolog that lies before `offset`. Its codes come last step first.
static bool undo_prolog(struct span unwind_data, uint32_t offset, struct undoing *undone)
{
    struct cursor in = cursor_at(unwind_data, 3);
    uint8_t frame = cursor_u8(&in);
    while (cursor_remaining(&in)) {
        bool done = cursor_u8(&in) <= offset;
        uint8_t code = cursor_u8(&in), detail = code >> 4;
        int64_t grown = 0, saved_at = -1, frame_offset = -1;
        switch (code & 15) {
        case PUSH_REGISTER:
            saved_at = undone->height;
            grown = 8;
            break;
        case ALLOCATE_LARGE:
            grown = detail ? cursor_u32(&in) : cursor_u16(&in) * INT64_C(8);
            break;
        case ALLOCATE_SMALL:
            grown = detail * 8 + 8;
            break;
        case SET_FRAME:
            frame_offset = (frame >> 4) * INT64_C(16);
            break;
        case SET_FRAME_LARGE:
            frame_offset = cursor_u32(&in) * INT64_C(16);
            break;
        case SAVE_REGISTER:
            saved_at = cursor_u16(&in) * INT64_C(8);
            break;
        case SAVE_REGISTER_FAR:
            saved_at = cursor_u32(&in);
            break;
        case EPILOG: // tells where one is, which the instructions do too
            break;
        case SAVE_VECTOR:
        case SAVE_VECTOR_FAR:
            cursor_skip(&in, (code & 15) == SAVE_VECTOR ? 2 : 4);
            break;
        default:
            cursor_fail(&in);
        }
        if (!done)
            continue;
        if (frame_offset >= 0) {
            undone->rule.base = (frame & 15) == RBP ? UNWIND_FROM_FP : UNWIND_UNKNOWN;
            undone->frame_base = undone->height + frame_offset;
        }
        if (saved_at >= 0 && detail == RBP)
            undone->fp_height = saved_at;
        undone->height += grown;
    }
    return !in.failed;
}

static bool is_chained(struct span unwind_data)
{
    struct cursor in = cursor_of(unwind_data);
    return cursor_u8(&in) >> 3 & FLAG_CHAINED;
}

static struct unwind_rule read_prolog(const struct span *chain, size_t count, uint32_t offset)
{
    struct undoing undone = {{UNWIND_FROM_SP, .return_slot = -8}, .fp_height = -1};
    for (size_t i = 0; i < count; i++)
        if (!undo_prolog(chain[i], i ? UINT32_MAX : offset, &undone))
            return (struct unwind_rule){0};
    int64_t height = undone.height + 8;
    if (is_chained(chain[count - 1]) || height > INT32_MAX)
        return (struct unwind_rule){0};
    struct unwind_rule *rule = &undone.rule;
    rule->frame_size = (int32_t)(height - undone.frame_base);
    rule->fp_slot = undone.fp_height < 0 ? 0 : (int32_t)(undone.fp_height - height);
    rule->fp_slot_is_zero = undone.fp_height == height;
    return undone.rule;
}

bool machine_chained_function(struct span unwind_bytes, struct runtime_function *earlier)
{
    struct cursor in = cursor_at(unwind_bytes, align_up(machine_unwind_data(unwind_bytes).size, 4));
    *earlier = machine_read_function(&in, unwind_bytes);
    return is_chained(unwind_bytes) && !in.failed;
}

bool machine_jump_target(struct span code, uint32_t offset, int64_t *target)
{
    struct cursor in = cursor_at(code, offset);
    uint8_t opcode = cursor_u8(&in);
    *target = opcode == 0xe9 ? cursor_i32(&in) : cursor_i8(&in);
    *target += (int64_t)in.position;
    return (opcode == 0xe9 || opcode == 0xeb) && !in.failed;
}

bool machine_is_import_thunk(struct span code)
{
    struct cursor in = cursor_of(code);
    cursor_accept(&in, BYTES("\x48"));
    return cursor_accept(&in, BYTES("\xff\x25"));
}

static bool leaves_function(struct cursor in)
{
    int64_t target;
    // A jump to the very start is a tail call too.
    if (machine_jump_target(in.bytes, (uint32_t)in.position, &target))
        return (uint64_t)(target - 1) >= in.bytes.size - 1;
    cursor_accept(&in, BYTES("\xf3")); // a prefix that older compilers put before `ret`
    uint8_t opcode = cursor_u8(&in);
    // An indirect jump is a tail call when it has a needless REX.W; without, it is a switch.
    if ((opcode & 0xf8) == 0x48)
        return cursor_u8(&in) == 0xff && (cursor_u8(&in) & 0x38) == 0x20;
    return opcode == 0xc3 || (opcode == 0xff && cursor_u8(&in) == 0x25);
}

// Until an epilog has freed the frame the body's rule holds. What is left then is to pop and leave.
static bool read_epilog(struct span code, uint32_t offset, struct unwind_rule *rule)
{
    struct cursor in = cursor_at(code, offset);
    int32_t height = 0, fp_height = -1;
    for (;; height += 8) {
        struct cursor ahead = in;
        bool is_extended = cursor_accept(&ahead, BYTES("\x41"));
        uint8_t opcode = cursor_u8(&ahead);
        if ((opcode & 0xf8) != 0x58)
            break;
        if (!is_extended && (opcode & 7) == RBP)
            fp_height = height;
        in = ahead;
    }
    height += 8;
    *rule =
        (struct unwind_rule){UNWIND_FROM_SP, height, -8, fp_height < 0 ? 0 : fp_height - height};
    return leaves_function(in);
}

struct unwind_rule machine_chained_unwind_rule(const struct span *chain, size_t count,
                                               struct span code, uint32_t offset, bool interrupted)
{
    struct unwind_rule epilog;
    if (interrupted && read_epilog(code, offset, &epilog))
        return epilog;
    return read_prolog(chain, count, offset);
}

struct unwind_rule machine_unwind_rule(struct span unwind_data, struct span code, uint32_t offset,
                                       bool interrupted)
{
    return machine_chained_unwind_rule(&unwind_data, 1, code, offset, interrupted);
}

bool machine_links_frame(struct span code)
{
    // An OSR method also saves rbp, but its link is a false one that leads to the tier-0 body.
    struct cursor in = cursor_of(code);
    return cursor_accept(&in, BYTES("\x55"));
}

bool machine_rule_links_frame(struct unwind_rule rule)
{
    return rule.base == UNWIND_FROM_FP && rule.frame_size == 16;
}

// The length of "call r/m" from its opcode on.
static unsigned indirect_call_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return 2;
    bool has_sib = base == 4;
    bool is_absolute = mode == 0 && (has_sib ? (sib & 7) : base) == 5;
    return 2 + has_sib + (mode == 1) + (mode == 2 || is_absolute ? 4 : 0);
}

bool machine_follows_call(struct span code, uint32_t offset)
{
    for (unsigned length = 2; length <= 7 && length <= offset; length++) {
        struct cursor in = cursor_at(code, offset - length);
        uint8_t opcode = cursor_u8(&in), modrm = cursor_u8(&in), sib = cursor_u8(&in);
        if (opcode == 0xe8 && length == 5)
            return true;
        if (opcode == 0xff && (modrm & 0x38) == 0x10 && indirect_call_length(modrm, sib) == length)
            return true;
    }
    return false;
}

uint64_t machine_guard_of_call(struct span code, uint64_t start)
{
    for (size_t offset = 0; offset < min_u64(code.size, LONGEST_PROLOG); offset++) {
        struct cursor in = cursor_at(code, offset);
        uint64_t flag = 0;
        if (cursor_accept(&in, BYTES("\x83\x3d"))) { // cmp dword [rip + N], imm8
            flag = start + offset + 7 + (uint64_t)(int32_t)cursor_u32(&in);
        } else if (cursor_accept(&in, BYTES("\x48\xb8"))) { // mov rax, N; cmp dword [rax], imm8
            flag = cursor_u64(&in);
            flag = cursor_accept(&in, BYTES("\x83\x38")) ? flag : 0;
        }
        if (flag && (cursor_accept(&in, BYTES("\0\x74\x05\xe8")) || // je over a call
                     cursor_accept(&in, BYTES("\0\x74\x06\xff\x15"))))
            return flag;
    }
    return 0;
}

bool machine_returns_from_signal(struct span code, uint32_t offset)
{
    struct cursor in = cursor_at(code, offset);
    return cursor_accept(&in, BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")); // rt_sigreturn
}

bool machine_is_osr_body(struct span code)
{
    struct cursor in = cursor_of(code);
    cursor_accept(&in, BYTES("\x50")); // from .NET 11, it pushes its own false return address
    return cursor_accept(&in, BYTES("\x48\x8b\x45\x00\x50")); // copies the link that rbp points to
}
