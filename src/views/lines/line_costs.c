#include "views/lines/line_costs.h"

// Of the last three, only the most telling that the frame has is set.
struct position {
    const char *file; // the profile has one copy of each string
    uint32_t function;
    uint32_t line;
    uint64_t offset;
};

struct position_row {
    struct position key;
    uint32_t value;
};

// What is known about one callee at one position, or with callee 0 about the position's own
// inlining.
struct inlining {
    uint64_t key;
    struct inlining_sum {
        uint64_t total;
        uint32_t on_path;
    } value;
};

static uint64_t frame_offset(const struct profile_frame *frame)
{
    return frame->il_offset != NO_IL_OFFSET ? (uint64_t)frame->il_offset + 1 : frame->address;
}

// Row 0 takes the frames that are not to be shown.
static struct line_cost *find_positions(const struct view *view, uint32_t *row_of)
{
    const struct profile *profile = view->profile;
    struct line_cost *lines = NULL;
    struct position_row *rows = NULL;
    arrput(lines, (struct line_cost){0});
    for (size_t i = 1; i < arrlenu(profile->frames); i++) {
        const struct profile_frame *frame = &profile->frames[i];
        uint32_t function = view->function_of[i];
        if (frame->kind == CODE_LABEL || !view_matches(view, function))
            continue;
        struct position position = {frame->line ? frame->file : NULL, function, frame->line,
                                    frame->line ? 0 : frame_offset(frame)};
        row_of[i] = hmget(rows, position);
        if (!row_of[i]) {
            row_of[i] = (uint32_t)arrlenu(lines);
            hmput(rows, position, row_of[i]);
            arrput(lines, ((struct line_cost){.function = function, .frame = frame}));
        }
    }
    hmfree(rows);
    return lines;
}

// Recursion counts once, as in costs_by_key.
static void pass_inlining(struct inlining **sums, uint32_t row, uint32_t callee, bool leaving,
                          uint64_t walked)
{
    uint64_t key = (uint64_t)row << 32 | callee;
    struct inlining_sum sum = hmget(*sums, key);
    if (leaving)
        sum.total += --sum.on_path == 0 ? walked : 0;
    else
        sum.total -= sum.on_path++ == 0 ? walked : 0;
    hmput(*sums, key, sum);
}

static void add_inlining(const struct view *view, const uint32_t *row_of, struct line_cost *lines)
{
    const struct profile *profile = view->profile;
    struct inlining *sums = NULL;
    uint64_t walked = 0;
    for (struct stack_walk walk = {0}; view_walk(view, &walk);) {
        struct profile_stack stack = profile->stacks[walk.stack];
        if (profile->frames[stack.frame].kind == CODE_INLINED) {
            uint32_t site = row_of[profile->stacks[stack.parent].frame];
            pass_inlining(&sums, row_of[stack.frame], 0, walk.leaving, walked);
            if (view->function_of[stack.frame])
                pass_inlining(&sums, site, view->function_of[stack.frame], walk.leaving, walked);
        }
        walked += walk.leaving ? 0 : view->self[walk.stack];
    }
    for (size_t i = 0; i < hmlenu(sums); i++) {
        struct inlined_cost callee = {(uint32_t)sums[i].key, sums[i].value.total};
        uint32_t row = (uint32_t)(sums[i].key >> 32);
        if (row && callee.function)
            arrput(lines[row].callees, callee);
        else if (row)
            lines[row].inlined = callee.total;
    }
    hmfree(sums);
}

static int compare_callees(const void *left, const void *right)
{
    const struct inlined_cost *a = left, *b = right;
    return a->total != b->total ? compare_u64(b->total, a->total)
                                : compare_u64(a->function, b->function);
}

static int compare_positions(const void *left, const void *right)
{
    const struct line_cost *a = left, *b = right;
    if (a->function != b->function)
        return compare_u64(a->function, b->function);
    if (!a->frame->line != !b->frame->line)
        return a->frame->line ? -1 : 1;
    if (!a->frame->line)
        return compare_u64(frame_offset(a->frame), frame_offset(b->frame));
    int files = strcmp(a->frame->file, b->frame->file);
    return files ? files : compare_u64(a->frame->line, b->frame->line);
}

struct line_cost *line_costs(const struct view *view)
{
    AUTO_FREE uint32_t *row_of = xcalloc(arrlenu(view->profile->frames), sizeof *row_of);
    AUTO_ARRAY struct line_cost *all = find_positions(view, row_of);
    AUTO_ARRAY struct cost *costs = costs_by_key(view, row_of, arrlenu(all));
    add_inlining(view, row_of, all);
    struct line_cost *lines = NULL;
    for (size_t row = 1; row < arrlenu(all); row++) {
        all[row].cost = costs[row];
        array_sort(all[row].callees, compare_callees);
        if (costs[row].seen)
            arrput(lines, all[row]);
    }
    array_sort(lines, compare_positions);
    return lines;
}

void line_costs_free(struct line_cost *lines)
{
    array_each (line, lines)
        arrfree(line->callees);
    arrfree(lines);
}
