#include "recorder/instrument/string_machinery.h"

#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "recorder/instrument/shapes.h"

enum {
    STEPS_TO_CONCAT = 1000
};

// What is tested is what ToString is called on: a copy of it, or the same variable again. Gives
// that call, or 0.
static uint32_t guarded_to_string(const struct source_method *method, uint32_t index)
{
    uint32_t call = il_way_target(method->body, index, 0);
    bool has_copy = opcode_at(method, index + 1) == IL_POP;
    bool is_generic = opcode_at(method, index - 1) == IL_BOX;
    if (opcode_at(method, index + 1 + has_copy) != IL_LDNULL ||
        !(has_copy || is_generic || are_alike(method, index - 1, call)))
        return 0;
    for (uint32_t end = call + 2 + is_generic; call < end; call++)
        if (is_call(method, call, "ToString"))
            return call;
    return 0;
}

bool guards_to_string(const struct source_method *method, uint32_t index)
{
    return guarded_to_string(method, index);
}

static bool defaults_to_empty(const struct source_method *method, uint32_t index)
{
    return opcode_at(method, index - 1) == IL_DUP && opcode_at(method, index + 1) == IL_POP &&
           opcode_at(method, index + 2) == IL_LDSTR &&
           !metadata_user_string(method->metadata, token_at(method, index + 2)).size;
}

bool joins_string(const struct source_method *method, uint32_t index, bool may_be_written)
{
    uint32_t call = guarded_to_string(method, index);
    if (!may_be_written && defaults_to_empty(method, call ? call + 2 : index))
        return true;
    for (uint32_t i = call; call && i < il_count(method->body) && i - call < STEPS_TO_CONCAT; i++) {
        if (starts_visible_point(method, i))
            break;
        if (is_call(method, i, "Concat"))
            return true;
    }
    return false;
}

// Such a constructor first takes the length of the literals and the number of holes, and last an
// `out bool`.
static bool makes_string_handler(const struct source_method *method, uint32_t index)
{
    if (opcode_at(method, index - 1) != IL_LDLOCA && opcode_at(method, index - 1) != IL_LDLOCA_S)
        return false;
    if (opcode_at(method, index) != IL_NEWOBJ && !is_call(method, index, ".ctor"))
        return false;
    struct cursor signature =
        cursor_of(metadata_method_signature(method->metadata, token_at(method, index)));
    signature_read_header(&signature);
    const uint8_t start[] = {ELEMENT_VOID, ELEMENT_I4, ELEMENT_I4};
    return cursor_accept(&signature, span_of(start, sizeof start));
}

bool asks_string_handler(const struct source_method *method, uint32_t index)
{
    if (is_call(method, index - 1, "AppendLiteral") ||
        is_call(method, index - 1, "AppendFormatted"))
        return true;
    int32_t answer = variable_at(method, index - 1, LOADS_LOCAL);
    uint32_t make = index - (opcode_at(method, index - 3) == IL_NEWOBJ ? 3 : 2);
    return answer != NO_VARIABLE && !method->facts[index - 1].starts_point &&
           makes_string_handler(method, make) &&
           answer == variable_at(method, make - 1, LOADS_LOCAL);
}
