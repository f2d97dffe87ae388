#include "recorder/instrument/nullable_machinery.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "recorder/instrument/shapes.h"

enum {
    STEPS_TO_HAS_VALUE = 10
};

// What the code from `index` calls or makes first, if it starts from a nullable's value and until
// then does only arithmetic. After `?.` it would use a member of that value.
static const char *first_operation(const struct source_method *method, uint32_t index)
{
    if (!is_call(method, index + 1, "GetValueOrDefault") &&
        !is_call(method, index + 2, "GetValueOrDefault"))
        return "";
    for (uint32_t end = index + LONGEST_WALK; index < end; index++) {
        enum il_opcode opcode = opcode_at(method, index);
        if (opcode == IL_NEWOBJ ||
            (opcode == IL_CALL && !is_call(method, index, "GetValueOrDefault")))
            return metadata_method_name(method->metadata, token_at(method, index));
        bool computes = variable_at(method, index, LOADS_LOCAL) != NO_VARIABLE ||
                        variable_at(method, index, LOADS_ARGUMENT) != NO_VARIABLE ||
                        (opcode >= IL_LDC_I4_M1 && opcode <= IL_LDC_R8) ||
                        (opcode >= IL_ADD && opcode <= IL_NOT) ||
                        (opcode >= IL_ADD_OVF && opcode <= IL_SUB_OVF_UN) ||
                        (opcode >= IL_CEQ && opcode <= IL_CLT_UN) ||
                        text_starts_with(il_opcodes[opcode].name, "conv.") || opcode == IL_CALL;
        if (!computes)
            break;
    }
    return "";
}

// The IL alone shows these: with no value, the result is null, or for a comparison a constant.
static bool guards_operator(const struct source_method *method, uint32_t index)
{
    if (il_long_form(opcode_at(method, index)) != IL_BRTRUE ||
        !is_call(method, index - 1 - (opcode_at(method, index - 1) == IL_AND), "get_HasValue"))
        return false;
    const char *operation = first_operation(method, il_way_target(method->body, index, 0));
    if (opcode_at(method, index + 2) == IL_INITOBJ)
        return strcmp(operation, ".ctor") == 0 || text_starts_with(operation, "op_") ||
               strcmp(operation, "Compare") == 0;
    // Visual Basic's unary operators give the operand itself.
    if (any_variable(method, index + 1) != NO_VARIABLE)
        return any_variable(method, index + 1) == any_variable(method, index - 2) &&
               strcmp(operation, ".ctor") == 0;
    enum il_opcode result = opcode_at(method, index + 1);
    return (result == IL_LDC_I4_0 || result == IL_LDC_I4_1) && text_starts_with(operation, "op_") &&
           (strstr(operation, "Than") || strstr(operation, "quality"));
}

// `&` and `|` on `bool?` pick one of their operands with three tests, of which this is the first.
static bool starts_nullable_logic(const struct source_method *method, uint32_t index)
{
    return is_call(method, index - 1, "GetValueOrDefault") &&
           is_call(method, index + 2, "GetValueOrDefault") &&
           is_call(method, index + 5, "get_HasValue") &&
           any_variable(method, index - 2) == any_variable(method, index + 4) &&
           any_variable(method, index + 7) != NO_VARIABLE &&
           any_variable(method, index + 9) != NO_VARIABLE;
}

bool is_lifted_operator(const struct source_method *method, uint32_t index)
{
    if (starts_nullable_logic(method, index) || starts_nullable_logic(method, index - 3) ||
        starts_nullable_logic(method, index - 6))
        return true;
    // `==` first asks whether both have a value or neither has.
    if (il_long_form(opcode_at(method, index)) == IL_BEQ &&
        is_call(method, index - 1, "get_HasValue"))
        index = il_way_target(method->body, index, 0) + 2;
    return guards_operator(method, index);
}

// An operator on nullable values tests each, and makes a null if one has none.
bool is_nullable_arithmetic(const struct source_method *method, uint32_t index, bool tests_null)
{
    bool has_two = opcode_at(method, index - 1) == IL_AND;
    return (has_two || !tests_null) && opcode_at(method, index + 2) == IL_INITOBJ &&
           is_call(method, index - 1 - has_two, "get_HasValue");
}

// `==` on nullable tuples keeps whether the left one has a value. It compares that with the right
// one, and then tests it alone.
bool tests_nullable_tuple(const struct source_method *method, uint32_t index)
{
    int32_t local = variable_at(method, index - 1, LOADS_LOCAL);
    for (uint32_t store = index - 2;
         local != NO_VARIABLE && store < index && index - store < STEPS_TO_HAS_VALUE &&
         !method->facts[store + 1].starts_point;
         store--)
        if (variable_at(method, store, STORES_LOCAL) == local)
            return index - store > 2 && is_call(method, store - 1, "get_HasValue");
    return false;
}
