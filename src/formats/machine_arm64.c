// The unwind data is the .xdata of Microsoft's "ARM64 exception handling". The runtime's compilers
// never use that document's packed form, which has no room for their garbage-collection data.
#include "formats/machine.h"

#include "formats/register_numbers_arm64.h"

const int dwarf_sp = 31, dwarf_fp = 29, dwarf_return_address = 30;

// A stub leaves the return address in the link register.
const struct unwind_rule stub_rules[] = {{UNWIND_FROM_SP}};
const size_t stub_rule_count = COUNT_OF(stub_rules);

const size_t runtime_function_size = 8;

const struct signal_frame signal_frame = {.fp = 544, .link = 552, .sp = 560, .pc = 568};

// Linux hands out larger addresses only to a program that asks for them.
const uint64_t code_address_mask = (UINT64_C(1) << 48) - 1;

enum {
    INSTRUCTION = 4,
    LONGEST_PROLOG = 64, // instructions
    VECTOR = 64          // stands for any register that does not matter here
};

struct xdata {
    uint32_t function_size;
    struct span epilogs; // a word each
    bool has_final_epilog;
    uint32_t final_epilog_codes;
    struct span codes;
    size_t size;
};

static struct xdata read_xdata(struct span bytes)
{
    struct cursor in = cursor_of(bytes);
    uint32_t header = cursor_u32(&in);
    uint32_t epilogs = header >> 22 & 31, words = header >> 27;
    if (!epilogs && !words) {
        epilogs = cursor_u16(&in);
        words = cursor_u16(&in) & 0xff;
    }
    struct xdata xdata = {(header & 0x3ffff) * INSTRUCTION, .has_final_epilog = header >> 21 & 1,
                          .final_epilog_codes = epilogs};
    xdata.epilogs = cursor_bytes(&in, xdata.has_final_epilog ? 0 : epilogs * UINT64_C(4));
    xdata.codes = cursor_bytes(&in, words * UINT64_C(4));
    xdata.size = in.position;
    bool is_known_version = (header >> 18 & 3) == 0;
    return in.failed || !is_known_version ? (struct xdata){0} : xdata;
}

struct runtime_function machine_read_function(struct cursor *table, struct span image)
{
    uint32_t start = cursor_u32(table), unwind_data = cursor_u32(table);
    struct cursor header = cursor_at(image, unwind_data);
    return (struct runtime_function){start, start + (cursor_u32(&header) & 0x3ffff) * INSTRUCTION,
                                     unwind_data};
}

struct span machine_unwind_data(struct span bytes)
{
    return span_of(bytes.data, read_xdata(bytes).size);
}

// What one instruction of a prolog does. An epilog's instruction undoes the same.
struct step {
    enum {
        STEP_STACK,
        STEP_SET_FP,
        STEP_SAVE_NEXT, // the pair after that of the step before, just above it
        STEP_END,
        STEP_END_OF_PART // the steps that follow were taken by an earlier part of the function
    } kind;
    uint32_t grown;    // first the stack grows by this
    uint32_t offset;   // then registers are saved, or the frame pointer is set, this far up
    unsigned saved[2]; // 0 for none
};

static struct step save(unsigned first, unsigned second, unsigned slot, bool pushes)
{
    return (struct step){
        STEP_STACK, pushes ? (slot + 1) * 8 : 0, pushes ? 0 : slot * 8, {first, second}};
}

static struct step read_long_step(unsigned code)
{
    unsigned number = 19 + (code >> 6 & 15), slot = code & 63;
    if (code < 0xc800)
        return (struct step){.grown = (code & 0x7ff) * 16};
    if (code < 0xd000)
        return save(number, number + 1, slot, code & 0x400);
    if (code < 0xd400)
        return save(number, 0, slot, false);
    if (code < 0xd600)
        return save(19 + (code >> 5 & 15), 0, code & 31, true);
    if (code < 0xd800)
        return save(19 + 2 * (code >> 6 & 7), LR, slot, false);
    return save(VECTOR, 0, code < 0xde00 ? slot : code & 31, code & 0x200);
}

static struct step read_step(struct cursor *in)
{
    if (!cursor_remaining(in))
        return (struct step){STEP_END};
    unsigned code = cursor_u8(in);
    if (code < 0x20)
        return (struct step){.grown = code * 16};
    if (code < 0x40)
        return (struct step){.grown = (code & 31) * 8, .saved = {19, 20}};
    if (code < 0xc0)
        return save(FP, LR, code & 63, code >= 0x80);
    if (code < 0xdf)
        return read_long_step(code << 8 | cursor_u8(in));
    switch (code) {
    case 0xe0: {
        uint32_t units = 0;
        for (int i = 0; i < 3; i++)
            units = units << 8 | cursor_u8(in);
        return (struct step){.grown = units * 16};
    }
    case 0xe1:
        return (struct step){STEP_SET_FP};
    case 0xe2:
        return (struct step){STEP_SET_FP, .offset = cursor_u8(in) * 8U};
    case 0xe3: // does nothing
    case 0xfc: // signs the return address
        return (struct step){0};
    case 0xe4:
        return (struct step){STEP_END};
    case 0xe5:
        return (struct step){STEP_END_OF_PART};
    case 0xe6:
        return (struct step){STEP_SAVE_NEXT};
    default:
        cursor_fail(in);
        return (struct step){STEP_END};
    }
}

struct sequence {
    uint32_t length; // in instructions
    struct step outermost;
};

static struct sequence read_sequence(struct cursor codes)
{
    struct sequence sequence = {0};
    for (struct step step; (step = read_step(&codes)).kind < STEP_END; sequence.length++)
        sequence.outermost = step;
    return sequence;
}

// The codes come innermost first, so the first `skipped` are those not yet done, or already undone.
static struct unwind_rule undo_steps(struct cursor codes, uint32_t skipped)
{
    for (; skipped; skipped--)
        read_step(&codes);
    enum unwind_base base = UNWIND_FROM_SP;
    int64_t height = 0, saved_at[2] = {INT64_MIN, INT64_MIN}; // of FP and LR
    unsigned further_pairs = 0;
    for (struct step step; (step = read_step(&codes)).kind != STEP_END;) {
        if (step.kind == STEP_SAVE_NEXT) {
            further_pairs++;
            continue;
        }
        // Only the last of a run of pairs can be the one that matters.
        if (further_pairs && step.saved[0] + 2 * further_pairs == FP)
            step =
                (struct step){STEP_STACK, step.grown, step.offset + 16 * further_pairs, {FP, LR}};
        further_pairs = 0;
        if (step.kind == STEP_SET_FP) {
            base = UNWIND_FROM_FP;
            height = -(int64_t)step.offset;
        }
        for (int64_t i = 0; i < 2; i++)
            if (step.saved[i] == FP || step.saved[i] == LR)
                saved_at[step.saved[i] - FP] = height + step.offset + 8 * i;
        height += step.grown;
    }
    if (codes.failed || height > INT32_MAX / 2)
        return (struct unwind_rule){0};
    return (struct unwind_rule){base, (int32_t)height,
                                saved_at[1] == INT64_MIN ? 0 : (int32_t)(saved_at[1] - height),
                                saved_at[0] == INT64_MIN ? 0 : (int32_t)(saved_at[0] - height)};
}

static bool read_epilog(const struct xdata *xdata, uint32_t offset, struct unwind_rule *rule)
{
    uint32_t start = UINT32_MAX, first_code = xdata->final_epilog_codes;
    for (struct cursor in = cursor_of(xdata->epilogs); cursor_remaining(&in);) {
        uint32_t scope = cursor_u32(&in);
        if ((scope & 0x3ffff) * INSTRUCTION > offset)
            break;
        start = (scope & 0x3ffff) * INSTRUCTION;
        first_code = scope >> 22;
    }
    struct cursor codes = cursor_at(xdata->codes, first_code);
    // The end code stands for the instruction that leaves.
    uint32_t size = (read_sequence(codes).length + 1) * INSTRUCTION;
    if (xdata->has_final_epilog)
        start = xdata->function_size - size;
    if (offset < start || offset - start >= size)
        return false;
    *rule = undo_steps(codes, (offset - start) / INSTRUCTION);
    return true;
}

static uint32_t instruction_at(struct span code, uint64_t offset)
{
    struct cursor in = cursor_at(code, offset);
    return cursor_u32(&in);
}

// An OSR body starts with the tier-0 frame still on the stack. Its first step accounts for that
// frame, and has no instruction.
static bool inherits_frame(struct step first, struct span code)
{
    uint32_t instruction = instruction_at(code, 0);
    bool subtracts_from_sp = (instruction & 0xff8003ff) == 0xd10003ff;
    uint32_t amount = (instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);
    return first.grown && !first.saved[0] && !(subtracts_from_sp && amount == first.grown);
}

struct unwind_rule machine_unwind_rule(struct span unwind_data, struct span code, uint32_t offset,
                                       bool interrupted)
{
    struct xdata xdata = read_xdata(unwind_data);
    if (!xdata.size)
        return (struct unwind_rule){0};
    struct unwind_rule epilog;
    if (interrupted && read_epilog(&xdata, offset, &epilog))
        return epilog;
    struct sequence prolog = read_sequence(cursor_of(xdata.codes));
    uint32_t done = offset / INSTRUCTION + inherits_frame(prolog.outermost, code);
    return undo_steps(cursor_of(xdata.codes), done < prolog.length ? prolog.length - done : 0);
}

bool machine_links_frame(struct span code)
{
    for (uint64_t i = 0; i < LONGEST_PROLOG; i++)
        if ((instruction_at(code, i * INSTRUCTION) & 0xff8003ff) == 0x910003fd) // add fp, sp, #N
            return true;
    return false;
}

// GCC describes a frame from the stack pointer even when it has set the frame pointer.
bool machine_rule_links_frame(struct unwind_rule rule)
{
    return rule.fp_slot && rule.return_slot == rule.fp_slot + 8;
}

bool machine_follows_call(struct span code, uint32_t offset)
{
    if (offset < INSTRUCTION || offset % INSTRUCTION)
        return false;
    uint32_t instruction = instruction_at(code, offset - INSTRUCTION);
    return (instruction & 0xfc000000) == 0x94000000 || // bl
           (instruction & 0xfefff000) == 0xd63f0000;   // blr, and its authenticating forms
}

uint64_t machine_guard_of_call(struct span code, uint64_t start)
{
    (void)start;
    uint64_t flag = 0;
    for (uint64_t offset = 0; offset < (uint64_t)LONGEST_PROLOG * 2 * INSTRUCTION;
         offset += INSTRUCTION) {
        uint32_t instruction = instruction_at(code, offset);
        uint64_t bits = (uint64_t)(instruction >> 5 & 0xffff) << (instruction >> 21 & 3) * 16;
        if ((instruction & 0xff800000) == 0xd2800000) // movz
            flag = bits;
        else if ((instruction & 0xff800000) == 0xf2800000) // movk
            flag |= bits;
        else if (flag && (instruction & 0xfffffc00) == 0xb9400000 && // ldr wN, [xM]
                 (instruction_at(code, offset + INSTRUCTION) & 0xff000000) == 0x34000000) // cbz
            return flag;
        else
            flag = 0;
    }
    return 0;
}

bool machine_returns_from_signal(struct span code, uint32_t offset)
{
    return instruction_at(code, offset) == 0xd2801168 && // mov x8, #rt_sigreturn
           instruction_at(code, (uint64_t)offset + INSTRUCTION) == 0xd4000001; // svc #0
}

// The runtime restores the caller's frame pointer and link register before it enters an OSR body,
// which therefore links to its true caller like any other.
bool machine_is_osr_body(struct span code)
{
    (void)code;
    return false;
}
