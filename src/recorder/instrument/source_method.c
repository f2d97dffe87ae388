#include "recorder/instrument/source_method.h"

#include "recorder/instrument/machinery.h"

void source_method_deinit(struct source_method *method)
{
    arrfree(method->points);
    arrfree(method->facts);
}

bool way_is_live(const struct il_body *body, uint32_t index, uint32_t way)
{
    const struct il_instruction *branch = &body->instructions[index];
    return way == 0 || index == 0 || branch->opcode != IL_BRTRUE_S ||
           branch[-1].opcode != IL_LDC_I4_1 || il_way_target(body, index, 0) != index + 2 ||
           branch[1].opcode != IL_NOP;
}

static bool comes_before(uint32_t line, uint32_t column, uint32_t other_line, uint32_t other_column)
{
    return line != other_line ? line < other_line : column < other_column;
}

bool lies_inside(const struct source_method *method, int32_t point, int32_t other)
{
    const struct sequence_point *inner = &method->points[point].at,
                                *outer = &method->points[other].at;
    return inner->document == outer->document &&
           comes_before(outer->start_line, outer->start_column, inner->start_line,
                        inner->start_column) &&
           comes_before(inner->end_line, inner->end_column, outer->end_line, outer->end_column);
}

bool lies_within(const struct source_method *method, int32_t point, int32_t other)
{
    const struct sequence_point *inner = &method->points[point].at,
                                *outer = &method->points[other].at;
    return inner->document == outer->document &&
           !comes_before(inner->start_line, inner->start_column, outer->start_line,
                         outer->start_column) &&
           !comes_before(outer->end_line, outer->end_column, inner->end_line, inner->end_column);
}

uint32_t skip_jumps(const struct source_method *method, uint32_t index)
{
    const struct il_body *body = method->body;
    for (int steps = 0; steps < LONGEST_WALK && il_flow(body, index) == FLOW_JUMP &&
                        !starts_visible_point(method, index);
         steps++)
        index = il_way_target(body, index, 0);
    // The compiler turns a jump to the last `ret` into a copy of it.
    uint32_t last = il_count(body) - 1;
    bool is_copy = body->instructions[index].opcode == IL_RET &&
                   body->instructions[last].opcode == IL_RET &&
                   !starts_visible_point(method, index);
    return is_copy ? last : index;
}

uint32_t find_join(const struct source_method *method, uint32_t first)
{
    const struct il_body *body = method->body;
    int32_t point = method->facts[first].governor;
    uint32_t reach = first + 1;
    for (uint32_t index = first; index < reach; index++) {
        if (!method->facts[index].entries || il_flow(body, index) == FLOW_LEAVE)
            continue;
        for (uint32_t way = 0; way < body->instructions[index].target_count; way++) {
            uint32_t target = il_way_target(body, index, way);
            if (target <= index || method->facts[target].governor != point)
                return 0;
            reach = (uint32_t)max_u64(reach, target);
        }
    }
    return is_in_statement(method, reach, point) ? reach : 0;
}

static void place_points(struct source_method *method, const struct sequence_point *points)
{
    int32_t current = NO_POINT;
    size_t next = 0;
    for (uint32_t i = 0; i < il_count(method->body); i++) {
        bool prefixed = i > 0 && il_flow(method->body, i - 1) == FLOW_PREFIX, starts = false;
        for (; !prefixed && next < arrlenu(points) &&
               points[next].il_offset <= il_offset(method->body, i);
             next++) {
            starts = true;
            current = points[next].hidden ? NO_POINT : (int32_t)arrlen(method->points);
            if (current != NO_POINT)
                arrput(method->points, ((struct source_point){points[next], i}));
        }
        method->facts[i] = (struct instruction_facts){current, current, .starts_point = starts};
    }
}

// F# puts the later tests of a `match` after a guard or an arm, and starts no point for them.
static void hide_strays(struct source_method *method)
{
    const struct il_body *body = method->body;
    AUTO_FREE bool *is_own = xcalloc(il_count(body) + 1, sizeof *is_own);
    for (uint32_t i = 0; i < il_count(body); i++) {
        struct instruction_facts *facts = &method->facts[i];
        if (!is_own[i] && !facts->starts_point)
            facts->point = facts->governor = NO_POINT;
        for (uint32_t way = 0; facts->point != NO_POINT && way < il_way_count(body, i); way++) {
            uint32_t target = il_way_target(body, i, way);
            is_own[target] |=
                target < il_count(body) && method->facts[target].point == facts->point;
        }
    }
}

static void enter(struct source_method *method, uint32_t index, uint32_t **pending)
{
    if (method->facts[index].entries++ == 0)
        arrput(*pending, index);
}

static void count_entries(struct source_method *method)
{
    const struct il_body *body = method->body;
    AUTO_ARRAY uint32_t *pending = NULL;
    enter(method, 0, &pending);
    array_each (clause, body->clauses) {
        enter(method, clause->handler_start, &pending);
        if (clause->kind == CLAUSE_FILTER)
            enter(method, clause->filter_start, &pending);
    }
    while (arrlenu(pending)) {
        uint32_t index = arrpop(pending);
        for (uint32_t way = 0; way < il_way_count(body, index); way++)
            if (way_is_live(body, index, way))
                enter(method, il_way_target(body, index, way), &pending);
    }
}

// A spread copies its items in a hidden loop.
static bool ends_spread(const struct source_method *method, uint32_t index, uint32_t way)
{
    uint32_t start = il_way_target(method->body, index, 0);
    return way == 1 && start < index && method->facts[index].point == NO_POINT &&
           method->facts[start].point == NO_POINT && !method->facts[start].starts_point;
}

// What follows a protected region, or starts a handler, continues no statement.
static void spread_governors(struct source_method *method)
{
    const struct il_body *body = method->body;
    for (uint32_t i = 0; i < il_count(body); i++) {
        const struct instruction_facts *from = &method->facts[i];
        if (!from->entries || from->governor == NO_POINT || il_flow(body, i) == FLOW_LEAVE ||
            is_pending_exception_test(method, i))
            continue;
        for (uint32_t way = 0; way < il_way_count(body, i); way++) {
            struct instruction_facts *to = &method->facts[il_way_target(body, i, way)];
            if (to->governor == NO_POINT) {
                to->governor = from->governor;
                to->resumed = !to->starts_point && (from->resumed || is_await_test(method, i) ||
                                                    ends_spread(method, i, way));
            }
        }
    }
}

void source_method_read(struct source_method *method, const struct metadata *metadata,
                        const struct il_body *body, const struct sequence_point *points,
                        bool is_state_machine, bool is_runtime_async, bool is_fsharp)
{
    method->metadata = metadata;
    method->body = body;
    method->is_state_machine = is_state_machine;
    method->is_runtime_async = is_runtime_async;
    array_clear(method->points);
    arrsetlen(method->facts, il_count(body));
    place_points(method, points);
    if (is_fsharp)
        hide_strays(method);
    count_entries(method);
    spread_governors(method);
}
