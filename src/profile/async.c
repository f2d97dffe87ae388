// A caller comes before its callees in the table of stacks, so one pass rewrites it in place. Each
// raw stack gives at most one folded stack, and remembers what its callees need to find theirs.
#include "profile/async.h"

#include "base/text.h"
#include "formats/async_forms.h"
#include "profile/async_roles.h"

// What became of a raw stack. The numbers are of folded stacks.
struct outcome {
    uint32_t folded;
    uint32_t caller; // the last frame that is not machinery
    uint32_t anchor; // the frames that started the thread, where continuations go
    uint8_t role;
    bool is_past_anchor : 1;
    bool caller_is_body : 1; // of an async method, and so no stub that starts one
    bool caller_is_thunk : 1;
    bool is_completing : 1; // the machinery since `caller` has passed ROLE_COMPLETE
};

struct frame_part {
    uint8_t role;
    bool is_managed, is_inlined, is_thunk;
    uint32_t shown; // in its place
    uint32_t moved; // the same, for when the frame that it was inlined into is gone
};

struct folder {
    struct profile *profile;
    struct frame_part *frames;
    uint32_t stack_count;
    // Open addressing. A general table would take longer than all the rest of a report.
    uint32_t *slots;
    unsigned slot_bits;
};

static bool is_machinery(enum async_role role)
{
    return role >= ROLE_PLUMBING;
}

static const char *without_suffix(struct profile *profile, const char *name, const char *suffix)
{
    if (!text_ends_with(name, suffix))
        return name;
    AUTO_FREE char *bare = xasprintf("%.*s", (int)(strlen(name) - strlen(suffix)), name);
    return profile_string(profile, bare);
}

static uint32_t renamed(struct profile *profile, uint32_t function, enum async_role role,
                        const char *label)
{
    struct profile_function row = profile->functions[function];
    if (label) {
        // It stays in its module, so that the cost by module is unchanged.
        row = (struct profile_function){profile_string(profile, label), row.module};
    } else {
        const char *suffix = role == ROLE_STEP ? ASYNC_STEP_SUFFIX : ASYNC_THUNK_SUFFIX;
        row.name = without_suffix(profile, row.name, suffix);
        row.qualified_name = without_suffix(profile, row.qualified_name, suffix);
    }
    return profile_function(profile, &row);
}

// Returns whether there is anything to fold.
static bool judge_frames(struct folder *folder)
{
    struct profile *profile = folder->profile;
    size_t count = arrlenu(profile->frames);
    struct judged {
        bool is_known, is_thunk;
        struct async_part part;
        uint32_t shown;
    };
    AUTO_FREE struct judged *functions = xcalloc(arrlenu(profile->functions), sizeof *functions);
    bool any = false;
    for (uint32_t i = 1; i < count; i++) {
        struct profile_frame frame = profile->frames[i];
        struct frame_part *part = &folder->frames[i];
        *part = (struct frame_part){ROLE_PRIMITIVE, .is_inlined = frame.kind == CODE_INLINED,
                                    .shown = i};
        part->is_managed = (frame.kind >= CODE_PRECOMPILED && frame.kind <= CODE_DYNAMIC) ||
                           frame.kind == CODE_TRACED;
        if (!part->is_managed)
            continue;
        struct judged *function = &functions[frame.function];
        if (!function->is_known) {
            function->is_known = true;
            function->part = async_part_of(profile, &profile->functions[frame.function]);
            function->is_thunk =
                !function->part.label &&
                text_ends_with(profile->functions[frame.function].name, ASYNC_THUNK_SUFFIX);
            if (function->part.label || function->part.role == ROLE_STEP || function->is_thunk)
                function->shown =
                    renamed(profile, frame.function, function->part.role, function->part.label);
        }
        // A dynamic method may be one of the runtime's stubs.
        part->role =
            frame.kind == CODE_DYNAMIC && !function->shown ? ROLE_LIBRARY : function->part.role;
        if (!function->shown)
            continue;
        part->is_thunk = function->is_thunk;
        if (!part->is_thunk)
            frame = (struct profile_frame){0, frame.kind, NO_IL_OFFSET};
        frame.function = function->shown;
        frame.kind = part->is_inlined ? CODE_OPTIMIZED : frame.kind;
        part->shown = part->moved = profile_frame(profile, &frame);
        any = true;
    }
    return any;
}

static uint32_t moved_frame(struct folder *folder, uint32_t frame)
{
    struct frame_part *part = &folder->frames[frame];
    if (!part->moved) {
        struct profile_frame row = folder->profile->frames[frame];
        row.kind = CODE_OPTIMIZED;
        part->moved = part->is_inlined ? profile_frame(folder->profile, &row) : frame;
    }
    return part->moved;
}

static uint32_t folded_stack(struct folder *folder, uint32_t parent, uint32_t frame)
{
    struct profile_stack *stacks = folder->profile->stacks;
    uint64_t hash = ((uint64_t)parent << 32 | frame) * UINT64_C(0x9e3779b97f4a7c15);
    size_t mask = ((size_t)1 << folder->slot_bits) - 1;
    for (size_t slot = hash >> (64 - folder->slot_bits);; slot = (slot + 1) & mask) {
        uint32_t found = folder->slots[slot];
        if (!found) {
            stacks[folder->stack_count] = (struct profile_stack){parent, frame};
            return folder->slots[slot] = folder->stack_count++;
        }
        if (stacks[found].parent == parent && stacks[found].frame == frame)
            return found;
    }
}

// Whether the last frame before `from`'s machinery is the stub that starts the state machine.
static bool follows_stub(const struct folder *folder, const struct outcome *from, uint32_t frame)
{
    const struct profile *profile = folder->profile;
    uint32_t stub = profile->frames[profile->stacks[from->caller].frame].function;
    uint32_t body = profile->frames[folder->frames[frame].shown].function;
    return from->caller && !from->caller_is_body &&
           names_one_method(profile->functions[stub].name, profile->functions[body].name);
}

// Whether the machinery called this to run the program's work, rather than for its own ends.
static bool is_work(const struct outcome *from, enum async_role role)
{
    return role == ROLE_PROGRAM || role == ROLE_STEP || role == ROLE_THREAD_START ||
           (role == ROLE_LIBRARY && from->role >= ROLE_INVOKE);
}

static uint32_t parent_of_work(const struct folder *folder, const struct outcome *from,
                               uint32_t frame)
{
    bool is_step = folder->frames[frame].role == ROLE_STEP;
    if ((is_step || from->role == ROLE_START || from->caller_is_thunk) &&
        follows_stub(folder, from, frame))
        return folder->profile->stacks[from->caller].parent;
    // A trace may hold no machinery, so there a step that no stub started was resumed.
    bool is_continuation =
        (is_step && from->role != ROLE_START) || (from->is_completing && from->role == ROLE_INVOKE);
    return is_continuation ? from->anchor : from->caller;
}

static struct outcome fold(struct folder *folder, const struct outcome *from, uint32_t frame)
{
    const struct frame_part *part = &folder->frames[frame];
    struct outcome to = *from;
    to.role = part->role;
    // The JIT's map may place a call in code that was inlined just before it, so such code does not
    // change what the machinery is about to do.
    if (is_machinery(from->role) && part->is_inlined && part->role != ROLE_PROGRAM &&
        part->role <= ROLE_PLUMBING) {
        to.role = from->role;
        to.folded =
            folded_stack(folder, is_machinery(part->role) ? to.caller : from->folded, part->shown);
    } else if (is_machinery(part->role)) {
        // The frames between a state machine's box and its code only pass the call on.
        if (from->role == ROLE_RESUME && part->role == ROLE_INVOKE)
            to.role = ROLE_RESUME;
        if (part->role == ROLE_RESUME) {
            to.caller = from->anchor;
            to.caller_is_thunk = false;
        }
        to.is_completing |= part->role == ROLE_COMPLETE;
        to.folded = folded_stack(folder, to.caller, part->shown);
    } else {
        bool is_moved = part->role == ROLE_STEP ||
                        (from->caller_is_thunk && follows_stub(folder, from, frame)) ||
                        (is_machinery(from->role) && is_work(from, part->role));
        to.caller = to.folded = is_moved ? folded_stack(folder, parent_of_work(folder, from, frame),
                                                        moved_frame(folder, frame))
                                         : folded_stack(folder, from->folded, part->shown);
        to.caller_is_thunk = part->is_thunk;
        to.caller_is_body =
            is_moved && !part->is_thunk && (part->role == ROLE_STEP || from->role >= ROLE_START);
        to.is_completing = false;
    }
    to.is_past_anchor |= part->is_managed && part->role != ROLE_THREAD_START;
    if (!to.is_past_anchor)
        to.anchor = to.folded;
    return to;
}

void profile_fold_async(struct profile *profile)
{
    AUTO_FREE struct frame_part *frames = xcalloc(arrlenu(profile->frames), sizeof *frames);
    struct folder folder = {profile, frames, .stack_count = 1, .slot_bits = 1};
    if (!judge_frames(&folder))
        return;
    size_t count = arrlenu(profile->stacks);
    while ((size_t)1 << folder.slot_bits < count + count / 2)
        folder.slot_bits++;
    AUTO_FREE uint32_t *slots = folder.slots =
        xcalloc((size_t)1 << folder.slot_bits, sizeof *slots);
    AUTO_FREE struct outcome *outcomes = xcalloc(count, sizeof *outcomes);
    for (size_t i = 1; i < count; i++)
        outcomes[i] = fold(&folder, &outcomes[profile->stacks[i].parent], profile->stacks[i].frame);
    profile_cut_stacks(profile, folder.stack_count);
    array_each (sample, profile->samples) {
        const struct outcome *outcome = &outcomes[sample->stack];
        sample->stack = outcome->folded;
        // A step is no call of its method, and calls within the machinery are none of the label.
        if (profile->info.has_calls && (outcome->role == ROLE_STEP || is_machinery(outcome->role)))
            sample->count = 0;
    }
}

bool async_folding_hides(const struct profile *profile, const char *pattern)
{
    bool any = false;
    array_each (frame, profile->frames) {
        const struct profile_function *function = &profile->functions[frame->function];
        if (!profile_function_fits(function, pattern))
            continue;
        if (!is_machinery(async_part_of(profile, function).role))
            return false;
        any = true;
    }
    return any;
}
