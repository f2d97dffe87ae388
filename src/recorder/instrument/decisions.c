#include "recorder/instrument/decisions.h"

#include "recorder/instrument/branch_roles.h"
#include "recorder/instrument/is_patterns.h"
#include "recorder/instrument/machinery.h"
#include "recorder/instrument/settled_tests.h"

struct finder {
    const struct source_method *method;
    struct branch_roles roles;
    uint32_t *arrivals; // for each instruction: the entries that come from a dispatch
    uint32_t *members;  // the branches in hand
    struct decision_edge **edges;
};

// Whether the instruction may pick a section of the switch whose first test is `first`. That code
// is hidden, or a `when` clause, or in the statement that starts the switch.
static bool is_dispatch_code(struct finder *finder, uint32_t first, uint32_t index)
{
    const struct source_method *method = finder->method;
    int32_t point = method->facts[index].point;
    if (il_flow(method->body, index) == FLOW_LEAVE || !il_way_count(method->body, index))
        return false;
    if (point == NO_POINT)
        return il_way_count(method->body, index) == 1 || finder->roles.of[index] >= ROLE_DISPATCH;
    return (point == method->facts[first].point && index > first) ||
           statement_at(&finder->roles, point)->is_guard;
}

// Takes the tests that only this switch leads to, so not those of the next one, which its sections
// lead to as well. Where a guard cannot be told from a section, it takes all that it leads to.
static void take_dispatch(struct finder *finder, uint32_t first)
{
    const struct source_method *method = finder->method;
    bool knows_guards = readable_language(&finder->roles) == LANGUAGE_CSHARP;
    AUTO_ARRAY uint32_t *pending = NULL;
    arrput(pending, first);
    while (arrlenu(pending)) {
        uint32_t index = arrpop(pending);
        if (finder->roles.of[index] == ROLE_DISPATCH) {
            finder->roles.of[index] = ROLE_TAKEN;
            arrput(finder->members, index);
        }
        for (uint32_t way = 0; way < il_way_count(method->body, index); way++) {
            uint32_t target = il_way_target(method->body, index, way);
            if (++finder->arrivals[target] == (knows_guards ? method->facts[target].entries : 1) &&
                is_dispatch_code(finder, first, target))
                arrput(pending, target);
        }
    }
}

// Gives the next test, or code that somebody wrote, or where the hidden code ends.
static uint32_t follow_dispatch(struct finder *finder, uint32_t first, uint32_t index)
{
    for (int steps = 0; steps < LONGEST_WALK && finder->roles.of[index] < ROLE_DISPATCH &&
                        is_dispatch_code(finder, first, index);
         steps++)
        index = il_way_target(finder->method->body, index, 0);
    return skip_jumps(finder->method, index);
}

static int compare_edges(const void *left, const void *right)
{
    const struct decision_edge *a = left, *b = right;
    if (a->outcome != b->outcome)
        return compare_u64(a->outcome, b->outcome);
    return a->branch != b->branch ? compare_u64(a->branch, b->branch) : compare_u64(a->way, b->way);
}

// An optimized switch on a plain variable has no point of its own, so its first section stands in.
static int32_t dispatch_point(struct finder *finder, const struct decision_edge *edges,
                              size_t count)
{
    const struct source_method *method = finder->method;
    int32_t section = NO_POINT, governor = method->facts[edges->decision].governor;
    for (size_t i = 0; i < count && section == NO_POINT; i++)
        section = method->facts[edges[i].outcome].point;
    if (section == NO_POINT || governor == NO_POINT)
        return section;
    const struct statement *statement = statement_at(&finder->roles, governor);
    bool is_the_switch = statement->kind == STATEMENT_SWITCH ||
                         statement->kind == STATEMENT_UNKNOWN || statement->is_guard;
    // Visual Basic hides the test of a `For`, which leads back to its body.
    bool is_the_loop = statement->kind == STATEMENT_BRANCHING && edges->outcome < edges->decision;
    return is_the_switch || is_the_loop ? governor : section;
}

// Finishes the decision whose edges begin at `start`.
static void finish_decision(struct finder *finder, size_t start, bool is_dispatch)
{
    if (arrlenu(*finder->edges) <= start)
        return;
    size_t count = 0;
    struct decision_edge *edges = *finder->edges + start;
    for (const struct decision_edge *edge = edges; edge <= &arrlast(*finder->edges); edge++)
        if (!way_is_ruled_out(finder->method, edge->branch, edge->way))
            edges[count++] = *edge;
    arrsetlen(*finder->edges, start + count);
    if (!count)
        return;
    qsort(edges, count, sizeof *edges, compare_edges);
    int32_t point = is_dispatch ? dispatch_point(finder, edges, count)
                                : finder->method->facts[edges->decision].governor;
    for (size_t i = 0; i < count; i++)
        edges[i].point = (uint32_t)point;
    // The ways of a `using` or `lock` that skip or do the clean-up meet again at once.
    if (point == NO_POINT || edges[0].outcome == edges[count - 1].outcome)
        arrsetlen(*finder->edges, start);
}

static void add_edge(struct finder *finder, struct decision_edge edge)
{
    uint32_t target = il_way_target(finder->method->body, edge.branch, edge.way);
    if (!leads_to_unmatched_throw(finder->method, target))
        arrput(*finder->edges, edge);
}

// Code that F# inlines into a guard may check its arguments.
static bool throws_in_guard(struct finder *finder, uint32_t index)
{
    int32_t governor = finder->method->facts[index].governor;
    return finder->method->body->instructions[index].opcode == IL_THROW && governor != NO_POINT &&
           statement_at(&finder->roles, governor)->is_guard;
}

// Each arm of an F# `function` is a statement. Before a method's first statement, a test may also
// be that of a library's loop, such as List.exists, which was copied around a lambda.
static bool ends_copied_loop(const struct finder *finder, uint32_t first, uint32_t end)
{
    return language_of(&finder->roles) == LANGUAGE_FSHARP &&
           first < finder->method->points->index && finder->method->facts[end].point == NO_POINT;
}

static void decide_switch(struct finder *finder, uint32_t first)
{
    const struct il_body *body = finder->method->body;
    size_t start = arrlenu(*finder->edges);
    take_dispatch(finder, first);
    array_each (branch, finder->members)
        for (uint32_t way = 0; way < il_way_count(body, *branch); way++) {
            uint32_t end = follow_dispatch(finder, first, il_way_target(body, *branch, way));
            if (finder->roles.of[end] != ROLE_TAKEN && !throws_in_guard(finder, end) &&
                !ends_copied_loop(finder, first, end))
                add_edge(finder, (struct decision_edge){first, end, *branch, way});
        }
    finish_decision(finder, start, true);
}

// An F# `for` over integers has one test before its first turn, and another after each. Gives the
// first for the second, or else 0.
static uint32_t first_test_of_loop(const struct finder *finder, uint32_t test)
{
    const struct il_body *body = finder->method->body;
    if (language_of(&finder->roles) != LANGUAGE_FSHARP ||
        finder->roles.of[test] != ROLE_CONDITION ||
        il_long_form(body->instructions[test].opcode) != IL_BNE_UN)
        return 0;
    uint32_t first = il_way_target(body, test, 0) - 1;
    return first < test && il_flow(body, first) == FLOW_CONDITION &&
                   il_way_target(body, first, 0) == test + 1
               ? first
               : 0;
}

static uint32_t outcome_of(const struct source_method *method, uint32_t test, uint32_t way)
{
    return skip_jumps(method, il_way_target(method->body, test, way));
}

static bool can_lead_to(const struct source_method *method, uint32_t test, uint32_t outcome)
{
    for (uint32_t way = 0; way < il_way_count(method->body, test); way++)
        if (outcome_of(method, test, way) == outcome)
            return true;
    return false;
}

// Each operand that is written in an F# condition is a statement. So tests of one statement that
// share an outcome are inlined code, as of Option.exists, and make one decision. Gives the last.
static uint32_t take_condition(struct finder *finder, uint32_t first)
{
    const struct source_method *method = finder->method;
    int32_t point = method->facts[first].governor;
    arrput(finder->members, first);
    if (readable_language(&finder->roles) != LANGUAGE_FSHARP || point == NO_POINT)
        return first;
    for (uint32_t i = first + 1; i < il_count(method->body); i++) {
        if (starts_visible_point(method, i) && !lies_within(method, method->facts[i].point, point))
            break;
        if (finder->roles.of[i] == ROLE_CONDITION && method->facts[i].governor == point &&
            can_lead_to(method, i, outcome_of(method, arrlast(finder->members), 0)))
            arrput(finder->members, i);
    }
    return arrlast(finder->members);
}

static void decide_condition(struct finder *finder, uint32_t first)
{
    const struct il_body *body = finder->method->body;
    size_t start = arrlenu(*finder->edges);
    uint32_t last = take_condition(finder, first);
    uint32_t earlier = first_test_of_loop(finder, first);
    if (earlier)
        arrput(finder->members, earlier);
    array_each (branch, finder->members)
        for (uint32_t way = 0; way < il_way_count(body, *branch); way++) {
            uint32_t end = outcome_of(finder->method, *branch, way);
            if (can_lead_to(finder->method, last, end))
                add_edge(finder, (struct decision_edge){first, end, *branch, way});
        }
    finish_decision(finder, start, false);
}

static void decide_patterns(struct finder *finder, uint32_t first, int32_t point)
{
    const struct source_method *method = finder->method;
    for (uint32_t i = first; i < il_count(method->body); i++) {
        if (finder->roles.of[i] == ROLE_CONDITION && is_in_statement(method, i, point))
            arrput(finder->members, i);
        else if (method->facts[i].point != NO_POINT && method->facts[i].point != point)
            break;
    }
    struct is_patterns patterns;
    is_patterns_init(&patterns, method, statement_at(&finder->roles, point), finder->members,
                     arrlenu(finder->members));
    for (size_t start = arrlenu(*finder->edges); is_patterns_next(&patterns, finder->edges);
         start = arrlenu(*finder->edges))
        finish_decision(finder, start, false);
}

static void decide(struct finder *finder, uint32_t first)
{
    int32_t point = finder->method->facts[first].governor;
    array_clear(finder->members);
    if (finder->roles.of[first] == ROLE_DISPATCH)
        decide_switch(finder, first);
    else if (point != NO_POINT && is_in_statement(finder->method, first, point) &&
             statement_at(&finder->roles, point)->pattern_count)
        decide_patterns(finder, first, point);
    else
        decide_condition(finder, first);
    array_each (member, finder->members)
        finder->roles.of[*member] = ROLE_NONE;
}

void decisions_find(const struct source_method *method, const struct source_text *texts,
                    struct decision_edge **edges)
{
    uint32_t count = il_count(method->body);
    array_clear(*edges);
    if (!arrlenu(method->body->targets) || !arrlenu(method->points))
        return;
    AUTO_FREE uint32_t *arrivals = xcalloc(count, sizeof *arrivals);
    struct finder finder = {method, .arrivals = arrivals, .edges = edges};
    branch_roles_init(&finder.roles, method, texts);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t earlier = first_test_of_loop(&finder, i);
        if (earlier)
            finder.roles.of[earlier] = ROLE_NONE;
    }
    for (uint32_t i = 0; i < count; i++)
        if (finder.roles.of[i] != ROLE_NONE)
            decide(&finder, i);
    branch_roles_deinit(&finder.roles);
    arrfree(finder.members);
}
