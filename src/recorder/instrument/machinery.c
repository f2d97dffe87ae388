#include "recorder/instrument/machinery.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "recorder/instrument/nullable_machinery.h"
#include "recorder/instrument/shapes.h"
#include "recorder/instrument/string_machinery.h"

enum {
    STEPS_TO_THROW = 10,
    STEPS_TO_IS_EVENT = 1000
};

// In C#, in Visual Basic, and in F# tasks and sequences.
static bool is_state_field(const char *name)
{
    return strcmp(name, "<>1__state") == 0 || strcmp(name, "$State") == 0 ||
           strcmp(name, "ResumptionPoint") == 0 || strcmp(name, "pc") == 0;
}

static bool is_constant_or_arithmetic(enum il_opcode opcode)
{
    return (opcode >= IL_LDC_I4_M1 && opcode <= IL_LDC_I4) || opcode == IL_SUB;
}

// Where the branch gets the value that it compares with a constant.
static uint32_t subject_of(const struct source_method *method, uint32_t index)
{
    while (is_constant_or_arithmetic(opcode_at(method, index - 1)))
        index--;
    return index - 1;
}

// A state machine copies its state to a local at once, and tests that copy.
static bool tests_state(const struct source_method *method, uint32_t index)
{
    uint32_t load = subject_of(method, index);
    if (opcode_at(method, load) == IL_LDFLD) {
        const char *name = field_name(method, load, IL_LDFLD);
        return is_state_field(name) || strcmp(name, "<>w__disposeMode") == 0;
    }
    int32_t local = variable_at(method, load, LOADS_LOCAL);
    return local >= 0 && local == variable_at(method, 2, STORES_LOCAL) &&
           is_state_field(field_name(method, 1, IL_LDFLD));
}

bool is_await_test(const struct source_method *method, uint32_t index)
{
    if (method->is_runtime_async)
        return il_flow(method->body, index) == FLOW_CONDITION &&
               is_call(method, index - 1, "get_IsCompleted") &&
               (is_call(method, index + 2, "UnsafeAwaitAwaiter") ||
                is_call(method, index + 2, "AwaitAwaiter"));
    return method->is_state_machine && il_flow(method->body, index) == FLOW_CONDITION &&
           opcode_at(method, index + 3) == IL_DUP &&
           is_state_field(field_name(method, index + 5, IL_STFLD));
}

static bool is_cache_field(const struct source_method *method, uint32_t index)
{
    const char *name = field_name(method, index, IL_LDSFLD);
    if (!*name)
        return text_starts_with(field_name(method, index, IL_LDFLD), "<>9__");
    bool is_method_group = name[0] == '<' && name[1] >= '0' && name[1] <= '9';
    if (is_method_group || text_starts_with(name, "<>9__") || text_starts_with(name, "<>p__") ||
        text_starts_with(name, "$I"))
        return true;
    uint32_t owner =
        metadata_list_owner(method->metadata, COLUMN_TYPE_DEF_FIELD_LIST, token_at(method, index));
    return token_table(token_at(method, index)) == TABLE_FIELD &&
           text_starts_with(metadata_type_name(method->metadata, owner).name,
                            "<PrivateImplementationDetails>");
}

// Delegates, dynamic call sites and constant arrays are made on first use.
static bool tests_cache(const struct source_method *method, uint32_t index)
{
    return is_cache_field(method, index - (opcode_at(method, index - 1) == IL_DUP ? 2 : 1));
}

// A filter begins with the test of the type that its `catch` names.
static bool tests_filter_type(const struct source_method *method, uint32_t index)
{
    if (opcode_at(method, index - 2) != IL_ISINST)
        return false;
    array_each (clause, method->body->clauses)
        if (clause->kind == CLAUSE_FILTER && clause->filter_start == index - 2)
            return true;
    return false;
}

static bool may_await(const struct source_method *method)
{
    return method->is_state_machine || method->is_runtime_async;
}

// A handler with an `await` keeps its exception, and rethrows it in one of two ways.
static bool picks_rethrow(const struct source_method *method, uint32_t index)
{
    if (!may_await(method) || il_long_form(opcode_at(method, index)) != IL_BRTRUE)
        return false;
    uint32_t target = il_way_target(method->body, index, 0);
    return target > index && target <= index + 4 && opcode_at(method, target - 1) == IL_THROW &&
           (is_call(method, target, "Capture") || is_call(method, target + 1, "Capture"));
}

bool is_pending_exception_test(const struct source_method *method, uint32_t index)
{
    return may_await(method) && il_flow(method->body, index) == FLOW_CONDITION &&
           method->facts[index].point == NO_POINT && opcode_at(method, index + 2) == IL_ISINST &&
           (picks_rethrow(method, index + 4) || picks_rethrow(method, index + 5));
}

// What was put off has a number: in a field of the compiler's, which may be tested through a copy,
// or in a local that hidden code has set.
bool replays_after_region(const struct source_method *method, uint32_t index)
{
    if (!may_await(method))
        return false;
    uint32_t subject = subject_of(method, index);
    int32_t local = variable_at(method, subject, LOADS_LOCAL);
    for (uint32_t store = subject; local != NO_VARIABLE && store > 0; store--)
        if (variable_at(method, store, STORES_LOCAL) == local &&
            method->facts[store].point == NO_POINT && !method->facts[store].resumed)
            return is_constant_or_arithmetic(opcode_at(method, store - 1)) ||
                   text_starts_with(field_name(method, store - 1, IL_LDFLD), "<>");
    return text_starts_with(field_name(method, subject, IL_LDFLD), "<>");
}

// Generic code asks whether default(T) is null to learn whether T is a class.
static bool tests_type_parameter(const struct source_method *method, uint32_t index)
{
    return opcode_at(method, index - 1) == IL_BOX && opcode_at(method, index - 3) == IL_INITOBJ &&
           variable_at(method, index - 2, LOADS_LOCAL) >= 0;
}

// An F# `task` tests its awaiter in the open, as `use` and `for` do what they are to dispose of.
static bool is_fsharp_machinery(const struct source_method *method, uint32_t index)
{
    if (method->is_state_machine && is_call(method, index - 1, "get_IsCompleted"))
        return text_starts_with(field_name(method, index - 2, IL_LDFLDA), "awaiter");
    // It then suspends, after loading its builder, its awaiter and itself.
    if (method->is_state_machine &&
        is_call(method, il_way_target(method->body, index, 0) + 6, "AwaitUnsafeOnCompleted"))
        return true;
    return opcode_at(method, index + 3) == IL_ENDFINALLY &&
           method->facts[index + 1].point == NO_POINT && is_call(method, index + 2, "Dispose");
}

// A `foreach` over an array of several dimensions is a loop for each. The innermost stands for it.
static bool tests_outer_dimension(const struct source_method *method, uint32_t index)
{
    uint32_t body = il_way_target(method->body, index, 0);
    // In a state machine, the array and the index are fields.
    return body < index && method->facts[body].point == NO_POINT &&
           (is_call(method, body + 2, "GetLowerBound") ||
            is_call(method, body + 4, "GetLowerBound"));
}

static bool is_null_pointer(const struct source_method *method, uint32_t index)
{
    return opcode_at(method, index) == IL_LDC_I4_0 && opcode_at(method, index + 1) == IL_CONV_U;
}

// `fixed` gives a null pointer for an array that is null, as this branch asks, or empty.
static bool pins_array(const struct source_method *method, uint32_t index)
{
    int32_t pinned = variable_at(method, index - 1, STORES_LOCAL);
    if (il_long_form(opcode_at(method, index)) != IL_BRFALSE || pinned == NO_VARIABLE ||
        opcode_at(method, index - 2) != IL_DUP)
        return false;
    uint32_t null = il_way_target(method->body, index, 0);
    return pinned == variable_at(method, index + 1, LOADS_LOCAL) && is_null_pointer(method, null) &&
           null == index + (is_call(method, index + 2, "get_Length") ? 4 : 5);
}

static bool tests_pinned(const struct source_method *method, uint32_t index)
{
    if (!is_null_pointer(method, index + 1 + (opcode_at(method, index + 1) == IL_POP)))
        return pins_array(method, index);
    uint32_t call = il_way_target(method->body, index, 0);
    call += !*called_name(method, call);
    return pins_array(method, index - 3) || pins_array(method, index - 4) ||
           (is_call(method, call, "GetPinnableReference") &&
            variable_at(method, call + 1, STORES_LOCAL) != NO_VARIABLE);
}

// `+=` and `-=` on a dynamic member ask whether it is an event, and test the answer twice.
static bool tests_dynamic_event(const struct source_method *method, uint32_t index)
{
    int32_t answer = variable_at(method, index - 1, LOADS_LOCAL);
    if (answer == NO_VARIABLE ||
        !(is_cache_field(method, index + 1) || is_cache_field(method, index + 2)))
        return false;
    uint32_t store = index - 1;
    while (!method->facts[store].starts_point && store > 0 && index - store < STEPS_TO_IS_EVENT &&
           variable_at(method, store, STORES_LOCAL) != answer)
        store--;
    return is_call(method, store - 1, "Invoke") && is_call(method, store - 8, "IsEvent");
}

bool follows_pattern_result(const struct source_method *method, uint32_t index)
{
    int32_t result = variable_at(method, index - 1, STORES_LOCAL);
    return result != NO_VARIABLE && opcode_at(method, index - 2) == IL_LDC_I4_0 &&
           result == variable_at(method, index - 4, STORES_LOCAL) &&
           opcode_at(method, index - 5) == IL_LDC_I4_1;
}

// Each pattern stores its number, in hidden code, on its way to the guard.
bool resumes_after_guard(const struct source_method *method, uint32_t index)
{
    int32_t guard = method->facts[index].governor;
    int32_t number = variable_at(method, subject_of(method, index), LOADS_LOCAL);
    if (guard == NO_POINT || number == NO_VARIABLE)
        return false;
    uint32_t store = method->points[guard].index - 1;
    store -= il_long_form(opcode_at(method, store)) == IL_BR;
    return number == variable_at(method, store, STORES_LOCAL) &&
           is_constant_or_arithmetic(opcode_at(method, store - 1)) &&
           method->facts[store].point == NO_POINT;
}

bool is_machinery(const struct source_method *method, uint32_t index)
{
    return !way_is_live(method->body, index, 1) || tests_cache(method, index) ||
           is_fsharp_machinery(method, index) || tests_filter_type(method, index) ||
           tests_type_parameter(method, index) || tests_outer_dimension(method, index) ||
           is_await_test(method, index) || picks_rethrow(method, index) ||
           is_pending_exception_test(method, index) || tests_pinned(method, index) ||
           tests_dynamic_event(method, index) || asks_string_handler(method, index) ||
           tests_nullable_tuple(method, index) ||
           (method->is_state_machine && tests_state(method, index));
}

static bool is_unmatched_throw(const struct source_method *method, uint32_t index)
{
    uint32_t owner = metadata_declaring_type(method->metadata, token_at(method, index));
    const char *type = metadata_type_name(method->metadata, owner).name;
    return strcmp(type, "MatchFailureException") == 0 ||
           (text_starts_with(type, "<PrivateImplementationDetails>") &&
            text_starts_with(called_name(method, index), "Throw"));
}

bool leads_to_unmatched_throw(const struct source_method *method, uint32_t index)
{
    const struct il_body *body = method->body;
    for (int steps = 0; steps < STEPS_TO_THROW; steps++, index = il_way_target(body, index, 0)) {
        enum il_opcode opcode = opcode_at(method, index);
        if (opcode == IL_CALL || opcode == IL_NEWOBJ)
            return is_unmatched_throw(method, index);
        if (il_way_count(body, index) != 1 && way_is_live(body, index, 1))
            break;
    }
    return false;
}
