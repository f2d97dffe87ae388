#include "recorder/instrument/settled_tests.h"

#include "recorder/instrument/shapes.h"

// Steps to the instruction before, if that is the only way here in this statement.
static bool step_back(const struct source_method *method, uint32_t *index)
{
    do {
        if (!*index || method->facts[*index].entries != 1 || starts_visible_point(method, *index))
            return false;
        --*index;
    } while (opcode_at(method, *index) == IL_BR_S &&
             il_way_target(method->body, *index, 0) == *index + 1);
    return method->facts[*index].entries && il_flow(method->body, *index) != FLOW_JUMP;
}

// Steps to the instruction that made the value on top of the stack, past copies in locals.
static bool step_to_origin(const struct source_method *method, uint32_t *index)
{
    while (step_back(method, index)) {
        int32_t local = variable_at(method, *index, LOADS_LOCAL);
        if (local == NO_VARIABLE)
            return true;
        uint32_t store = *index;
        if (!step_back(method, &store) || variable_at(method, store, STORES_LOCAL) != local)
            return true;
        *index = store;
    }
    return false;
}

static bool is_this(const struct source_method *method, uint32_t index)
{
    // An optimized state machine keeps it in a local, which it sets right after that of its state.
    int32_t local = variable_at(method, index, LOADS_LOCAL);
    bool is_copy = local != NO_VARIABLE && local == variable_at(method, 5, STORES_LOCAL);
    return (method->has_this && opcode_at(method, index) == IL_LDARG_0) ||
           strcmp(field_name(method, is_copy ? 4 : index, IL_LDFLD), "<>4__this") == 0;
}

static bool is_integer(enum il_opcode opcode)
{
    return opcode >= IL_LDC_I4_M1 && opcode <= IL_LDC_I4;
}

bool way_is_ruled_out(const struct source_method *method, uint32_t index, uint32_t way)
{
    enum il_opcode branch = il_long_form(opcode_at(method, index));
    bool is_taken = way == 0, jumps_if_true = branch == IL_BRTRUE;
    if (!step_to_origin(method, &index))
        return false;
    if (branch == IL_BEQ || branch == IL_BNE_UN)
        return is_integer(opcode_at(method, index)) && are_alike(method, index - 1, index) &&
               step_back(method, &index) && is_taken != (branch == IL_BEQ);
    if (branch != IL_BRTRUE && branch != IL_BRFALSE)
        return false;
    if (opcode_at(method, index) == IL_CEQ && opcode_at(method, index - 1) == IL_LDC_I4_0) { // `!`
        jumps_if_true = !jumps_if_true;
        if (!step_back(method, &index) || !step_to_origin(method, &index))
            return false;
    }
    enum il_opcode origin = opcode_at(method, index);
    return (origin == IL_LDC_I4_1 || origin == IL_NEWOBJ || is_this(method, index)) &&
           is_taken != jumps_if_true;
}
