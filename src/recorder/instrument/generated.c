#include "recorder/instrument/generated.h"

#include "base/text.h"
#include "formats/metadata_query.h"

uint32_t type_of_member(const struct metadata *metadata, uint32_t member)
{
    return token_table(member) == TABLE_FIELD
               ? metadata_list_owner(metadata, COLUMN_TYPE_DEF_FIELD_LIST, member)
               : metadata_generic_type(metadata, metadata_declaring_type(metadata, member));
}

bool is_fsharp_closure(const struct metadata *metadata, uint32_t type)
{
    return strchr(metadata_type_name(metadata, type).name, '@');
}

static bool is_generated_type(const struct metadata *metadata, uint32_t type)
{
    const char *name = metadata_type_name(metadata, type).name;
    return name[0] == '<' || is_fsharp_closure(metadata, type) ||
           text_starts_with(name, "_Closure$") || text_starts_with(name, "VB$StateMachine");
}

uint32_t written_type(const struct metadata *metadata, uint32_t type)
{
    for (int depth = 0; depth < MAX_NESTING && is_generated_type(metadata, type); depth++) {
        uint32_t outer = metadata_enclosing_type(metadata, type);
        if (!outer)
            break;
        type = outer;
    }
    return type;
}

bool closes_fsharp_sequence(const struct metadata *metadata, uint32_t method)
{
    return strcmp(metadata_method_name(metadata, method), "Close") == 0 &&
           strcmp(metadata_method_name(metadata, method - 1), "GenerateNext") == 0 &&
           is_fsharp_closure(metadata, metadata_declaring_type(metadata, method));
}

bool is_state_machine_step(const struct metadata *metadata, uint32_t method)
{
    const char *name = metadata_method_name(metadata, method);
    return (strcmp(name, "MoveNext") == 0 || strcmp(name, "GenerateNext") == 0) &&
           is_generated_type(metadata, metadata_declaring_type(metadata, method));
}
