#include "recorder/instrument/branch_roles.h"

#include "recorder/instrument/fsharp_branches.h"
#include "recorder/instrument/machinery.h"
#include "recorder/instrument/nullable_machinery.h"
#include "recorder/instrument/shapes.h"
#include "recorder/instrument/string_machinery.h"

static const struct source_text *text_at(const struct branch_roles *roles, int32_t point)
{
    return &roles->texts[roles->method->points[point].at.document];
}

const struct statement *statement_at(struct branch_roles *roles, int32_t point)
{
    struct statement *statement = &roles->statements[point];
    if (statement->kind == STATEMENT_UNKNOWN)
        *statement = statement_read(text_at(roles, point), &roles->method->points[point].at);
    return statement;
}

enum source_language language_of(const struct branch_roles *roles)
{
    return text_at(roles, 0)->language;
}

enum source_language readable_language(const struct branch_roles *roles)
{
    return text_at(roles, 0)->text ? text_at(roles, 0)->language : LANGUAGE_OTHER;
}

// A debug build stores a condition, and hides the load and the branch that follow.
static bool tests_stored_condition(struct branch_roles *roles, uint32_t index)
{
    const struct source_method *method = roles->method;
    const struct instruction_facts *facts = &method->facts[index];
    enum il_opcode opcode = il_long_form(method->body->instructions[index].opcode);
    return index >= 2 && (opcode == IL_BRTRUE || opcode == IL_BRFALSE) && facts[-1].starts_point &&
           variable_at(method, index - 2, STORES_LOCAL) != NO_VARIABLE &&
           variable_at(method, index - 1, LOADS_LOCAL) != NO_VARIABLE &&
           facts[-2].governor != NO_POINT && facts[1].starts_point &&
           statement_at(roles, facts[-2].governor)->kind != STATEMENT_SWITCH;
}

// The last branch of an `if` or a loop needs no operator to be spelled out. A jump may follow it,
// and after a loop, code that clears the fields of a state machine.
static bool ends_statement(const struct source_method *method, uint32_t index)
{
    uint32_t target = il_way_target(method->body, index, 0);
    enum il_flow next = il_flow(method->body, index + 1);
    return method->facts[index + 1].starts_point ||
           (target < index && starts_visible_point(method, target)) ||
           ((next == FLOW_JUMP || next == FLOW_LEAVE) && index + 2 < il_count(method->body) &&
            method->facts[index + 2].starts_point);
}

static enum branch_role role_in_statement(struct branch_roles *roles, uint32_t index)
{
    const struct instruction_facts *facts = &roles->method->facts[index];
    const struct statement *statement = statement_at(roles, facts->governor);
    enum source_language language = readable_language(roles);
    bool may_test_null = statement->tests_null || language != LANGUAGE_CSHARP;
    if ((language_of(roles) == LANGUAGE_CSHARP || language_of(roles) == LANGUAGE_BASIC) &&
        ((!statement->unwraps_nullable && is_lifted_operator(roles->method, index)) ||
         is_nullable_arithmetic(roles->method, index, may_test_null)))
        return ROLE_NONE;
    if (language_of(roles) == LANGUAGE_CSHARP &&
        ((!may_test_null && guards_to_string(roles->method, index)) ||
         joins_string(roles->method, index, statement->defaults_to_empty)))
        return ROLE_NONE;
    // The text of an F# condition always shows that it is one.
    bool is_written =
        statement->kind != STATEMENT_PLAIN ||
        (language != LANGUAGE_FSHARP && (facts->resumed || ends_statement(roles->method, index)));
    return is_written ? ROLE_CONDITION : ROLE_NONE;
}

static enum branch_role role_in_hidden_code(struct branch_roles *roles, uint32_t index)
{
    int32_t governor = roles->method->facts[index].governor;
    enum source_language language = language_of(roles);
    // F# hides the code that it inlines from a library, such as all the workings of `task`.
    if (readable_language(roles) == LANGUAGE_FSHARP && governor != NO_POINT &&
        statement_at(roles, governor)->kind != STATEMENT_SWITCH)
        return ROLE_NONE;
    if (language == LANGUAGE_CSHARP && !text_at(roles, 0)->text &&
        resumes_after_guard(roles->method, index))
        return ROLE_NONE;
    if (tests_stored_condition(roles, index))
        return ROLE_CONDITION;
    // After a protected region, an async method replays the jumps and throws that it put off, and
    // Visual Basic's `On Error` finds where to resume.
    bool is_replay = governor == NO_POINT &&
                     (language == LANGUAGE_CSHARP
                          ? replays_after_region(roles->method, index)
                          : roles->method->is_state_machine || language == LANGUAGE_BASIC);
    return is_replay ? ROLE_NONE : ROLE_DISPATCH;
}

// An optimized switch expression starts its tests in the statement that holds it, whose arms come
// next. A debug build has dead code there.
static bool leads_to_arms(const struct branch_roles *roles, int32_t point)
{
    const struct source_method *method = roles->method;
    if (point + 1 == arrlen(method->points) || text_at(roles, point)->language != LANGUAGE_CSHARP)
        return false;
    return method->facts[method->points[point + 1].index].entries &&
           lies_inside(method, point + 1, point);
}

// Of the tests in a switch's first statement or in a guard, those that meet again there work out a
// value. The others pick a section.
static void find_visible_dispatch(struct branch_roles *roles)
{
    const struct source_method *method = roles->method;
    int32_t settled = NO_POINT;
    for (uint32_t index = 0, join = 0; index < il_count(method->body); index++) {
        int32_t point = method->facts[index].governor;
        if (roles->of[index] != ROLE_CONDITION || index < join || point == NO_POINT ||
            !is_in_statement(method, index, point) ||
            !(statement_at(roles, point)->picks_section || leads_to_arms(roles, point)))
            continue;
        if (point == settled || !(join = find_join(method, index))) {
            roles->of[index] = ROLE_DISPATCH;
            settled = point;
        }
    }
}

// A pattern whose tests are not a plain chain only yields true or false, for a later branch to
// test. The IL shows that much when there is no text.
static void drop_pattern_tests(struct branch_roles *roles)
{
    const struct source_method *method = roles->method;
    for (uint32_t index = 0, join = 0; index < il_count(method->body); index++) {
        if (index >= join && roles->of[index] == ROLE_CONDITION &&
            method->facts[index].governor != NO_POINT) {
            join = find_join(method, index);
            join = follows_pattern_result(method, join) ? join : 0;
        }
        if (index < join)
            roles->of[index] = ROLE_NONE;
    }
}

void branch_roles_init(struct branch_roles *roles, const struct source_method *method,
                       const struct source_text *texts)
{
    uint32_t count = il_count(method->body);
    *roles = (struct branch_roles){method, texts,
                                   xcalloc(arrlenu(method->points), sizeof *roles->statements),
                                   xcalloc(count, 1)};
    bool is_fsharp = readable_language(roles) == LANGUAGE_FSHARP;
    for (uint32_t i = 0; i < count; i++) {
        const struct instruction_facts *facts = &method->facts[i];
        if (is_live_test(method, i) && !is_machinery(method, i))
            roles->of[i] = (uint8_t)(facts->point != NO_POINT || (facts->resumed && !is_fsharp)
                                         ? role_in_statement(roles, i)
                                         : role_in_hidden_code(roles, i));
    }
    if (language_of(roles) == LANGUAGE_FSHARP)
        fsharp_settle_roles(roles);
    if (language_of(roles) == LANGUAGE_CSHARP && readable_language(roles) != LANGUAGE_CSHARP)
        drop_pattern_tests(roles);
    find_visible_dispatch(roles);
}

void branch_roles_deinit(struct branch_roles *roles)
{
    free(roles->statements);
    free(roles->of);
}
