#include "recorder/instrument/decisions.h"

#include "recorder/instrument/is_patterns.h"
#include "recorder/instrument/machinery.h"

enum branch_role {
    ROLE_NONE,      // no branch, or one that nobody wrote
    ROLE_SINGLE,    // a decision by itself
    ROLE_STATEMENT, // inside a statement, and perhaps one test of a switch expression
    ROLE_DISPATCH,  // in the code that picks a switch's section
    ROLE_TAKEN      // already part of a decision
};

struct finder {
    const struct source_method *method;
    const struct source_text *texts;
    uint8_t *roles;               // for each instruction
    uint32_t *arrivals;           // for each instruction: the entries that come from a dispatch
    struct statement *statements; // for each point; read when first needed
    uint32_t *members;            // the branches of the decision in hand
    struct decision_edge **edges;
    bool is_switch; // the decision in hand has a jump table or a string's hash
};

static const struct source_text *text_of(const struct finder *finder, int32_t point)
{
    return &finder->texts[finder->method->points[point].at.document];
}

static bool has_csharp_text(const struct finder *finder, int32_t point)
{
    return text_of(finder, point)->text && text_of(finder, point)->language == LANGUAGE_CSHARP;
}

static const struct statement *statement_of(struct finder *finder, int32_t point)
{
    struct statement *statement = &finder->statements[point];
    if (statement->kind == STATEMENT_UNKNOWN)
        *statement = statement_read(text_of(finder, point), &finder->method->points[point].at);
    return statement;
}

static enum statement_kind kind_of(struct finder *finder, int32_t point)
{
    return statement_of(finder, point)->kind;
}

// Whether the instruction stores a local, and the next one loads one.
static bool passes_through_local(const struct source_method *method, uint32_t index)
{
    return variable_at(method, index, STORES_LOCAL) != NO_VARIABLE &&
           variable_at(method, index + 1, LOADS_LOCAL) != NO_VARIABLE;
}

// A debug build stores a condition, and hides the load and the branch that follow.
static bool tests_stored_condition(struct finder *finder, uint32_t index)
{
    const struct il_instruction *branch = &finder->method->body->instructions[index];
    const struct instruction_facts *facts = &finder->method->facts[index];
    enum il_opcode opcode = il_long_form(branch->opcode);
    return index >= 2 && (opcode == IL_BRTRUE || opcode == IL_BRFALSE) && facts[-1].starts_point &&
           passes_through_local(finder->method, index - 2) && facts[-2].governor != NO_POINT &&
           facts[1].starts_point && kind_of(finder, facts[-2].governor) != STATEMENT_SWITCH;
}

// The last branch of an `if` or a loop needs no operator to be spelled out. A jump may follow it.
static bool ends_statement(const struct source_method *method, uint32_t index)
{
    enum il_flow next = il_flow(method->body, index + 1);
    return method->facts[index + 1].starts_point ||
           ((next == FLOW_JUMP || next == FLOW_LEAVE) && index + 2 < il_count(method->body) &&
            method->facts[index + 2].starts_point);
}

// F# hides the code that it inlines from a library, such as all the workings of `task`.
static bool is_inlined_fsharp(struct finder *finder, int32_t governor)
{
    return governor != NO_POINT && text_of(finder, governor)->language == LANGUAGE_FSHARP &&
           kind_of(finder, governor) == STATEMENT_PLAIN;
}

static enum branch_role role_of(struct finder *finder, uint32_t index)
{
    const struct source_method *method = finder->method;
    const struct instruction_facts *facts = &method->facts[index];
    if (!facts->entries || !method->body->instructions[index].target_count ||
        is_machinery(method, index))
        return ROLE_NONE;
    if ((facts->point != NO_POINT || facts->resumed) && has_csharp_text(finder, facts->governor) &&
        is_nullable_arithmetic(method, index, statement_of(finder, facts->governor)->tests_null))
        return ROLE_NONE;
    if (facts->point != NO_POINT)
        return ends_statement(method, index) || kind_of(finder, facts->point) != STATEMENT_PLAIN
                   ? ROLE_STATEMENT
                   : ROLE_NONE;
    if (is_inlined_fsharp(finder, facts->governor))
        return ROLE_NONE;
    if (facts->resumed)
        return ROLE_STATEMENT;
    if (tests_stored_condition(finder, index))
        return ROLE_SINGLE;
    // After a protected region, a state machine replays the jumps and throws that it put off.
    return method->is_state_machine && facts->governor == NO_POINT ? ROLE_NONE : ROLE_DISPATCH;
}

// Whether the instruction could be part of testing a switch's value against a pattern.
static bool is_test_code(const struct source_method *method, uint32_t index)
{
    static const char *const helpers[] = {
        "op_Equality", "get_Length",        "get_Chars",       "get_Item", "SequenceEqual",
        "AsSpan",      "ComputeStringHash", "ComputeSpanHash", "get_Tag",  "get_TailOrNull"};
    const struct il_instruction *instruction = &method->body->instructions[index];
    if (variable_at(method, index, STORES_LOCAL) != NO_VARIABLE)
        return passes_through_local(method, index);
    const char *name = called_name(method, index);
    for (size_t i = 0; *name && i < COUNT_OF(helpers); i++)
        if (strcmp(name, helpers[i]) == 0)
            return true;
    return il_flow(method->body, index) == FLOW_NEXT || instruction->opcode == IL_ISINST ||
           instruction->opcode == IL_UNBOX_ANY || instruction->opcode == IL_LDIND_U2 ||
           instruction->opcode == IL_BOX;
}

// Whether the instruction may pick a section of the switch whose first test is `first`. That code
// is hidden, or a `when` clause, or the start of an optimized switch expression.
static bool is_dispatch_code(struct finder *finder, uint32_t first, uint32_t index)
{
    const struct source_method *method = finder->method;
    int32_t point = method->facts[index].point;
    if (il_flow(method->body, index) == FLOW_LEAVE || !il_way_count(method->body, index))
        return false;
    if (point == NO_POINT)
        return il_way_count(method->body, index) == 1 || finder->roles[index] >= ROLE_DISPATCH;
    return (point == method->facts[first].point && index > first) ||
           statement_of(finder, point)->is_guard;
}

// Takes the tests that only this switch leads to, so not those of the next one, which its sections
// lead to as well. Where a guard cannot be told from a section, it takes all that it leads to.
static void take_dispatch(struct finder *finder, uint32_t first)
{
    const struct source_method *method = finder->method;
    bool knows_guards = has_csharp_text(finder, 0);
    AUTO_ARRAY uint32_t *pending = NULL;
    arrput(pending, first);
    while (arrlenu(pending)) {
        uint32_t index = arrpop(pending);
        if (finder->roles[index] == ROLE_DISPATCH) {
            finder->roles[index] = ROLE_TAKEN;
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
    for (int steps = 0; steps < LONGEST_WALK && finder->roles[index] < ROLE_DISPATCH &&
                        is_dispatch_code(finder, first, index);
         steps++)
        index = il_way_target(finder->method->body, index, 0);
    return skip_jumps(finder->method, index);
}

// Gives the next test of the same switch expression if one comes at once, or else the arm.
static uint32_t follow_statement(const struct finder *finder, uint32_t start)
{
    const struct source_method *method = finder->method;
    start = skip_jumps(method, start);
    for (uint32_t index = start; index < start + LONGEST_WALK; index++) {
        const struct instruction_facts *facts = &method->facts[index];
        if (facts->starts_point || (index > start && facts->entries > 1))
            break;
        if (finder->roles[index] == ROLE_STATEMENT || finder->roles[index] == ROLE_TAKEN)
            return index;
        if (il_flow(method->body, index) > FLOW_MAY_THROW || !is_test_code(method, index))
            break;
    }
    return start;
}

static bool shows_switch(const struct source_method *method, uint32_t branch)
{
    // The hash is stored, loaded and compared with a constant.
    return method->body->instructions[branch].opcode == IL_SWITCH ||
           strcmp(called_name(method, branch - 4), "ComputeStringHash") == 0;
}

// Gathers the branches that `first` leads to, and appends an edge for each way out of them all.
static void gather(struct finder *finder, uint32_t first, enum branch_role role)
{
    const struct source_method *method = finder->method;
    array_clear(finder->members);
    if (role == ROLE_DISPATCH) {
        take_dispatch(finder, first);
    } else {
        arrput(finder->members, first);
        finder->roles[first] = ROLE_TAKEN;
    }
    finder->is_switch = false;
    for (size_t next = 0; next < arrlenu(finder->members); next++) {
        uint32_t branch = finder->members[next];
        finder->is_switch |= shows_switch(method, branch);
        for (uint32_t way = 0; way < il_way_count(method->body, branch); way++) {
            uint32_t target = il_way_target(method->body, branch, way);
            if (leads_to_unmatched_throw(method, target))
                continue;
            uint32_t end = role == ROLE_DISPATCH    ? follow_dispatch(finder, first, target)
                           : role == ROLE_STATEMENT ? follow_statement(finder, target)
                                                    : target;
            if (role == ROLE_STATEMENT && finder->roles[end] == role) {
                finder->roles[end] = ROLE_TAKEN;
                arrput(finder->members, end);
            } else if (role == ROLE_SINGLE || finder->roles[end] != ROLE_TAKEN) {
                arrput(*finder->edges, ((struct decision_edge){first, end, branch, way}));
            }
        }
    }
}

static int compare_edges(const void *left, const void *right)
{
    const struct decision_edge *a = left, *b = right;
    if (a->decision != b->decision)
        return compare_u64(a->decision, b->decision);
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
    return kind_of(finder, governor) == STATEMENT_PLAIN ? section : governor;
}

// Finishes the decision whose edges begin at `start`.
static void finish_decision(struct finder *finder, size_t start, bool is_dispatch)
{
    size_t count = arrlenu(*finder->edges) - start;
    if (count == 0)
        return;
    struct decision_edge *edges = *finder->edges + start;
    qsort(edges, count, sizeof *edges, compare_edges);
    int32_t point = is_dispatch ? dispatch_point(finder, edges, count)
                                : finder->method->facts[edges->decision].governor;
    for (size_t i = 0; i < count; i++)
        edges[i].point = (uint32_t)point;
    // The ways of a `using` or `lock` that skip or do the clean-up meet again at once.
    if (point == NO_POINT || edges[0].outcome == edges[count - 1].outcome)
        arrsetlen(*finder->edges, start);
}

static void decide(struct finder *finder, uint32_t first)
{
    enum branch_role role = finder->roles[first];
    size_t start = arrlenu(*finder->edges);
    gather(finder, first, role);
    if (role == ROLE_STATEMENT && !finder->is_switch &&
        kind_of(finder, finder->method->facts[first].governor) != STATEMENT_SWITCH) {
        array_each (member, finder->members)
            finder->roles[*member] = ROLE_SINGLE;
        arrsetlen(*finder->edges, start);
        gather(finder, first, ROLE_SINGLE);
    }
    array_each (member, finder->members)
        finder->roles[*member] = ROLE_NONE;
    finish_decision(finder, start, role == ROLE_DISPATCH);
}

static bool comes_before(uint32_t line, uint32_t column, uint32_t other_line, uint32_t other_column)
{
    return line != other_line ? line < other_line : column < other_column;
}

// An optimized switch expression starts its tests in the statement that holds it, whose arms come
// next. A debug build has dead code there.
static bool leads_to_arms(struct finder *finder, int32_t point)
{
    const struct source_method *method = finder->method;
    if (point + 1 == arrlen(method->points) || text_of(finder, point)->language != LANGUAGE_CSHARP)
        return false;
    const struct sequence_point *outer = &method->points[point].at;
    const struct source_point *next = &method->points[point + 1];
    return method->facts[next->index].entries && next->at.document == outer->document &&
           comes_before(outer->start_line, outer->start_column, next->at.start_line,
                        next->at.start_column) &&
           comes_before(next->at.end_line, next->at.end_column, outer->end_line, outer->end_column);
}

// Settles the tests of one statement that belong to a switch or to a pattern after `is`.
static void sort_out_statement(struct finder *finder, const uint32_t *tests, size_t count)
{
    int32_t point = finder->method->facts[*tests].governor;
    const struct statement *statement = statement_of(finder, point);
    if (statement->is_guard || leads_to_arms(finder, point)) {
        size_t own = 0;
        for (uint32_t join; own < count && (join = find_join(finder->method, tests[own]));)
            while (own < count && tests[own] < join)
                own++;
        while (count > own)
            finder->roles[tests[--count]] = ROLE_DISPATCH;
    }
    if (!statement->pattern_count || !count)
        return;
    struct is_patterns patterns;
    is_patterns_init(&patterns, finder->method, statement, tests, count);
    for (size_t start = arrlenu(*finder->edges); is_patterns_next(&patterns, finder->edges);
         start = arrlenu(*finder->edges))
        finish_decision(finder, start, false);
    for (size_t i = 0; i < count; i++)
        finder->roles[tests[i]] = ROLE_NONE;
}

static void sort_out_statements(struct finder *finder)
{
    const struct source_method *method = finder->method;
    AUTO_ARRAY uint32_t *tests = NULL;
    for (uint32_t i = 0; i < il_count(method->body); i++)
        if (finder->roles[i] == ROLE_STATEMENT)
            arrput(tests, i);
    for (size_t first = 0, end = 0; first < arrlenu(tests); first = end) {
        while (end < arrlenu(tests) &&
               method->facts[tests[end]].governor == method->facts[tests[first]].governor)
            end++;
        sort_out_statement(finder, tests + first, end - first);
    }
}

void decisions_find(const struct source_method *method, const struct source_text *texts,
                    struct decision_edge **edges)
{
    uint32_t count = il_count(method->body);
    array_clear(*edges);
    if (!arrlenu(method->body->targets) || !arrlenu(method->points))
        return;
    AUTO_FREE uint8_t *roles = xcalloc(count, 1);
    AUTO_FREE uint32_t *arrivals = xcalloc(count, sizeof *arrivals);
    AUTO_FREE struct statement *statements = xcalloc(arrlenu(method->points), sizeof *statements);
    struct finder finder = {method, texts, roles, arrivals, statements, .edges = edges};
    for (uint32_t i = 0; i < count; i++)
        if (il_flow(method->body, i) == FLOW_CONDITION)
            roles[i] = (uint8_t)role_of(&finder, i);
    sort_out_statements(&finder);
    for (uint32_t i = 0; i < count; i++)
        if (roles[i] != ROLE_NONE)
            decide(&finder, i);
    arrfree(finder.members);
    array_sort(*edges, compare_edges);
}
