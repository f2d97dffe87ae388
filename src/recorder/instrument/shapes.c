#include "recorder/instrument/shapes.h"

#include "formats/metadata_query.h"

const char *called_name(const struct source_method *method, uint32_t index)
{
    enum il_opcode opcode = opcode_at(method, index);
    if (opcode != IL_CALL && opcode != IL_CALLVIRT)
        return "";
    return metadata_method_name(method->metadata, token_at(method, index));
}

const char *field_name(const struct source_method *method, uint32_t index, enum il_opcode opcode)
{
    if (opcode_at(method, index) != opcode)
        return "";
    uint32_t field = token_at(method, index);
    bool is_own = token_table(field) == TABLE_FIELD;
    return metadata_get_string(method->metadata, field,
                               is_own ? COLUMN_FIELD_NAME : COLUMN_MEMBER_REF_NAME);
}

int32_t variable_at(const struct source_method *method, uint32_t index, enum variable_use use)
{
    static const enum il_opcode forms[][5] = {
        [LOADS_LOCAL] = {IL_LDLOC_0, IL_LDLOC_S, IL_LDLOC, IL_LDLOCA_S, IL_LDLOCA},
        [STORES_LOCAL] = {IL_STLOC_0, IL_STLOC_S, IL_STLOC, IL_STLOC, IL_STLOC},
        [LOADS_ARGUMENT] = {IL_LDARG_0, IL_LDARG_S, IL_LDARG, IL_LDARGA_S, IL_LDARGA}};
    enum il_opcode opcode = opcode_at(method, index);
    if (opcode >= forms[use][0] && opcode < forms[use][0] + 4)
        return (int32_t)(opcode - forms[use][0]);
    for (size_t i = 1; i < COUNT_OF(forms[use]); i++)
        if (opcode == forms[use][i])
            return (int32_t)token_at(method, index);
    return NO_VARIABLE;
}

int32_t any_variable(const struct source_method *method, uint32_t index)
{
    for (enum variable_use use = LOADS_LOCAL; use <= LOADS_ARGUMENT; use++) {
        int32_t number = variable_at(method, index, use);
        if (number != NO_VARIABLE)
            return 2 * number + (use == LOADS_ARGUMENT);
    }
    return NO_VARIABLE;
}
