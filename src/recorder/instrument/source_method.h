// A method body seen through its sequence points: which code somebody wrote, and how control
// reaches it.
#pragma once

#include "formats/portable_pdb.h"
#include "il/body.h"

enum {
    NO_POINT = -1,
    LONGEST_WALK = 64 // instructions between one test of a switch or pattern and the next
};

struct source_point {
    struct sequence_point at;
    uint32_t index; // of its first instruction
};

struct instruction_facts {
    int32_t point;     // the visible point that it lies in; NO_POINT in hidden code
    int32_t governor;  // that point, or in hidden code the one that control came from
    uint32_t entries;  // the ways that lead here; 0 in dead code
    bool starts_point; // visible or hidden
    bool resumed;      // hidden, but the rest of a statement that has an `await` or a spread
};

// A zeroed one is ready for use, and reading into it again reuses its memory.
struct source_method {
    const struct metadata *metadata;
    const struct il_body *body;
    struct source_point *points;     // the visible ones
    struct instruction_facts *facts; // parallel to the instructions
    bool is_state_machine, is_runtime_async;
    bool has_this; // for the caller to set
};

void source_method_deinit(struct source_method *method);

// `points` are all those of the method, hidden ones included.
void source_method_read(struct source_method *method, const struct metadata *metadata,
                        const struct il_body *body, const struct sequence_point *points,
                        bool is_state_machine, bool is_runtime_async, bool is_fsharp);

static inline bool starts_visible_point(const struct source_method *method, uint32_t index)
{
    return method->facts[index].starts_point && method->facts[index].point != NO_POINT;
}

static inline bool is_live_test(const struct source_method *method, uint32_t index)
{
    return il_flow(method->body, index) == FLOW_CONDITION && method->facts[index].entries &&
           method->body->instructions[index].target_count;
}

// Whether the instruction is part of the statement at `point`, before or after an `await`.
static inline bool is_in_statement(const struct source_method *method, uint32_t index,
                                   int32_t point)
{
    const struct instruction_facts *facts = &method->facts[index];
    return facts->point == point || (facts->resumed && facts->governor == point);
}

// Whether the text of one point starts after that of the other, and ends before it.
bool lies_inside(const struct source_method *method, int32_t point, int32_t other);

// The same, but the two may start or end together.
bool lies_within(const struct source_method *method, int32_t point, int32_t other);

// Where control goes from `index`, past the jumps that nobody wrote.
uint32_t skip_jumps(const struct source_method *method, uint32_t index);

// Where the branch at `first` and those after it meet again inside their statement, or 0.
uint32_t find_join(const struct source_method *method, uint32_t first);

// False for a way that a branch on a constant never takes. Debug builds use such a branch to plant
// sequence points for the debugger around a switch expression.
bool way_is_live(const struct il_body *body, uint32_t index, uint32_t way);
