#include "formats/code_flow.h"

enum {
    MOST_INSTRUCTIONS = 8192,
    MOST_TARGETS = 512,
    MOST_PENDING = 64,
    LARGEST_FRAME = 1 << 24,
    CALL_ALIGNMENT = 16
};

struct saved_value {
    bool is_loaded;
    bool is_settled; // it was stored on our way, so later loads only bring back what we knew
    int64_t height;
};

// Heights count from the base register's value where the path began.
struct path {
    uint64_t offset;
    enum unwind_base base;
    int64_t height, fp_height, call_height;
    bool sp_is_unknown, fp_is_set, has_called;
    struct saved_value fp, return_address;
};

struct search {
    struct path pending[MOST_PENDING];
    size_t pending_count;
    uint64_t targets[MOST_TARGETS];
    size_t target_count;
};

static bool is_new_target(struct search *search, uint64_t target)
{
    for (size_t i = 0; i < search->target_count; i++)
        if (search->targets[i] == target)
            return false;
    if (search->target_count == MOST_TARGETS)
        return false;
    search->targets[search->target_count++] = target;
    return true;
}

static void note_transfer(struct saved_value *value, struct transfer transfer, int64_t height)
{
    if (transfer.kind == LOADED && !value->is_settled)
        *value = (struct saved_value){true, true, height + transfer.at};
    value->is_settled |= transfer.kind == STORED;
}

static void execute(struct path *path, const struct instruction *instruction)
{
    if (instruction->change == FP_FROM_SP && !path->sp_is_unknown) {
        path->fp_is_set = true;
        path->fp_height = path->height + instruction->displacement;
    } else if (instruction->change == SP_FROM_FP) {
        if (!path->fp_is_set) {
            path->base = UNWIND_FROM_FP;
            path->has_called = false;
        }
        path->height = path->fp_height + instruction->displacement;
        path->sp_is_unknown = false;
    }
    path->sp_is_unknown |= instruction->change == SP_UNKNOWN;
    note_transfer(&path->fp, instruction->fp, path->height);
    note_transfer(&path->return_address, instruction->return_address, path->height);
    path->height += instruction->freed;
    if (instruction->flow == FLOW_CALLS && !path->has_called && !path->sp_is_unknown) {
        path->has_called = true;
        path->call_height = path->height;
    }
}

static int32_t slot_of(struct saved_value value, int64_t frame_size)
{
    return value.is_loaded ? (int32_t)(value.height - frame_size) : 0;
}

// After a call that never returns, a path runs on into the next function. It then returns with the
// stack as it was at that call, which no function that calls can do.
static struct unwind_rule rule_at_return(const struct path *path)
{
    int64_t above_call = path->height - path->call_height;
    if (path->sp_is_unknown || path->height < 0 || path->height > LARGEST_FRAME ||
        (path->has_called && (above_call <= 0 || above_call % CALL_ALIGNMENT)))
        return (struct unwind_rule){0};
    return (struct unwind_rule){path->base, (int32_t)path->height,
                                slot_of(path->return_address, path->height),
                                slot_of(path->fp, path->height)};
}

struct unwind_rule code_flow_rule(struct span code, uint32_t offset, bool follows_call)
{
    struct search search = {{{offset, UNWIND_FROM_SP, .has_called = follows_call}}, 1};
    for (int budget = MOST_INSTRUCTIONS; search.pending_count && budget; budget--) {
        struct path *path = &search.pending[search.pending_count - 1];
        struct instruction instruction = instruction_decode(code, path->offset);
        execute(path, &instruction);
        uint64_t target = path->offset + (uint64_t)instruction.jump;
        path->offset += instruction.size;
        if (instruction.flow == FLOW_RETURNS && rule_at_return(path).base != UNWIND_UNKNOWN)
            return rule_at_return(path);
        if (instruction.flow == FLOW_BRANCHES && search.pending_count < MOST_PENDING &&
            is_new_target(&search, target)) {

            path[1] = *path;
            path[1].offset = target;
            search.pending_count++;
        } else if (instruction.flow == FLOW_JUMPS && is_new_target(&search, target)) {
            path->offset = target;
        } else if (instruction.flow == FLOW_STOPS || instruction.flow >= FLOW_JUMPS) {
            search.pending_count--;
        }
    }
    return (struct unwind_rule){0};
}
