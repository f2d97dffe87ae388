#include "recorder/instrument/fsharp_branches.h"

#include "recorder/instrument/machinery.h"

static bool decides(const struct source_method *method, const struct source_text *texts,
                    int32_t point)
{
    const struct sequence_point *at = &method->points[point].at;
    struct statement statement = statement_read(&texts[at->document], at);
    return statement.is_tested || statement.is_later_operand || statement.is_guard ||
           statement.picks_section;
}

// Where a condition carries on after the last point that it holds. That point keeps the test of its
// loop, and if it decides something itself, all its code.
static uint32_t resumption_after(const struct source_method *method,
                                 const struct source_text *texts, int32_t condition, int32_t last)
{
    uint32_t start = method->points[last].index, end = start;
    for (; end < il_count(method->body) && method->facts[end].point == last; end++)
        if (is_live_test(method, end) && il_way_target(method->body, end, 0) < start &&
            il_way_target(method->body, end, 0) > method->points[condition].index)
            return end + 1;
    return decides(method, texts, last) ? end : start + 1;
}

void fsharp_resume_conditions(struct source_method *method, const struct source_text *texts)
{
    int32_t count = (int32_t)arrlen(method->points);
    AUTO_FREE struct resumption {
        int32_t condition; // the innermost that is the point, or holds it
        uint32_t from;     // 0 for none
    } *of_point = xcalloc((size_t)count, sizeof *of_point);
    for (int32_t point = 0; point < count; point++) {
        int32_t last = point;
        while (last + 1 < count && lies_within(method, last + 1, point))
            last++;
        if (last == point || !decides(method, texts, point))
            continue;
        struct resumption resumption = {point, resumption_after(method, texts, point, last)};
        for (int32_t part = point; part <= last; part++)
            of_point[part] = resumption;
    }
    int32_t latest = NO_POINT;
    for (uint32_t i = 0; i < il_count(method->body); i++) {
        struct instruction_facts *facts = &method->facts[i];
        latest = starts_visible_point(method, i) ? facts->point : latest;
        const struct resumption *to =
            facts->governor == NO_POINT ? NULL : &of_point[facts->governor];
        if (!to || !to->from || i < to->from)
            continue;
        facts->governor = to->condition;
        if (of_point[latest].from == to->from) {
            facts->point = to->condition;
            facts->starts_point = false;
        }
    }
}

// Each arm and loop body that somebody wrote starts a statement. Those of other code do not, unless
// they hold a lambda that was passed to it, or a part of the subject of a `match`.
static bool passes_over_statement(struct branch_roles *roles, uint32_t test)
{
    const struct source_method *method = roles->method;
    int32_t governor = method->facts[test].governor;
    bool has_parts = governor != NO_POINT && (statement_at(roles, governor)->lines_to_lambda ||
                                              statement_at(roles, governor)->picks_section);
    const struct il_body *body = method->body;
    uint32_t first = (uint32_t)min_u64(il_way_target(body, test, 0), test + 1), reach = test + 1;
    for (uint32_t i = (uint32_t)min_u64(first, test); i < reach; i++) {
        if (i >= first && starts_visible_point(method, i) &&
            !(has_parts && lies_inside(method, method->facts[i].point, governor)))
            return true;
        for (uint32_t way = 0; way < body->instructions[i].target_count; way++)
            if (il_flow(body, i) != FLOW_LEAVE)
                reach = (uint32_t)max_u64(reach, il_way_target(body, i, way));
    }
    return false;
}

// The handler of a filter matches the exception again, which cannot fail.
static bool repeats_filter(const struct source_method *method, uint32_t test)
{
    array_each (clause, method->body->clauses)
        if (clause->kind == CLAUSE_FILTER && test >= clause->handler_start &&
            test < clause->handler_end && method->facts[test].governor == NO_POINT)
            return true;
    return false;
}

static bool is_in_guard(struct branch_roles *roles, uint32_t index)
{
    int32_t governor = roles->method->facts[index].governor;
    return governor != NO_POINT && statement_at(roles, governor)->is_guard;
}

// The branch on a condition may be hidden. Older compilers hide all of the condition.
static void find_hidden_condition(struct branch_roles *roles, int32_t point)
{
    const struct source_method *method = roles->method;
    uint32_t index = method->points[point].index;
    // In a `task`, the missing `else` of an `if` is a constant with the text of the condition.
    if (method->body->instructions[index].opcode == IL_LDC_I4_1 &&
        index + 1 < il_count(method->body) && method->facts[index + 1].starts_point)
        return;
    do {
        if (is_live_test(method, index) && !is_machinery(method, index) &&
            passes_over_statement(roles, index)) {
            if (!roles->of[index] && statement_at(roles, point)->is_tested)
                roles->of[index] = ROLE_CONDITION;
            return;
        }
    } while (++index < il_count(method->body) && !starts_visible_point(method, index));
}

struct place {
    uint32_t document, start_line, start_column, end_line, end_column;
};

static struct place place_of(const struct source_method *method, int32_t point)
{
    const struct sequence_point *at = &method->points[point].at;
    return (struct place){at->document, at->start_line, at->start_column, at->end_line,
                          at->end_column};
}

// A lambda is repeated for each call of it that is inlined. One copy of a condition may be unable
// to go a way that another went. A copy whose result is known is a `nop`.
static void drop_repeated_tests(struct branch_roles *roles)
{
    const struct source_method *method = roles->method;
    struct {
        struct place key;
        uint32_t value;
    } *copies = NULL;
    bool repeats_match = false;
    int32_t counted = NO_POINT;
    struct place last = {0}; // of that point. One copy may have two in a row.
    for (uint32_t i = 0; i < il_count(method->body); i++) {
        int32_t point = method->facts[i].governor;
        bool is_known =
            starts_visible_point(method, i) && method->body->instructions[i].opcode == IL_NOP;
        if (point > counted && (roles->of[i] || is_known) && !is_in_guard(roles, i)) {
            struct place place = place_of(method, point);
            uint32_t count = hmget(copies, place) +
                             (memcmp(&place, &last, sizeof place) != 0 || point > counted + 1);
            last = place;
            counted = point;
            hmput(copies, place, count);
            repeats_match |= count > 1 && statement_at(roles, point)->kind == STATEMENT_SWITCH;
        }
    }
    for (uint32_t i = 0; i < il_count(method->body); i++) {
        int32_t point = method->facts[i].governor;
        if (roles->of[i] && point != NO_POINT &&
            (is_in_guard(roles, i) ? repeats_match : hmget(copies, place_of(method, point)) > 1))
            roles->of[i] = ROLE_NONE;
    }
    hmfree(copies);
}

void fsharp_settle_roles(struct branch_roles *roles)
{
    const struct source_method *method = roles->method;
    for (int32_t point = 0, guard = NO_POINT; point < arrlen(method->points); point++) {
        const struct statement *statement = statement_at(roles, point);
        if (guard != NO_POINT && lies_within(method, point, guard)) {
            roles->statements[point].is_guard = true;
            continue;
        }
        roles->statements[point].is_guard |=
            guard != NO_POINT && (statement->is_later_operand || statement->is_stage);
        guard = statement->is_guard ? point : NO_POINT;
    }
    int32_t match = NO_POINT; // the last that had a test
    for (uint32_t i = 0; i < il_count(method->body); i++) {
        if (!is_live_test(method, i) || is_machinery(method, i))
            continue;
        int32_t governor = method->facts[i].governor;
        // The tests of an array pattern pass over nothing. Those of a `function` have no statement.
        bool continues_match =
            roles->of[i] == ROLE_DISPATCH &&
            (governor == NO_POINT ? i < method->points->index : governor <= match);
        if (is_in_guard(roles, i))
            roles->of[i] = ROLE_DISPATCH;
        else if (roles->of[i] && !continues_match &&
                 (!passes_over_statement(roles, i) || repeats_filter(method, i)))
            roles->of[i] = ROLE_NONE;
        if (roles->of[i] == ROLE_DISPATCH && governor > match)
            match = governor;
    }
    for (int32_t point = 0; point < arrlen(method->points); point++)
        find_hidden_condition(roles, point);
    drop_repeated_tests(roles);
}
