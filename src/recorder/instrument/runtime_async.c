#include "recorder/instrument/runtime_async.h"

#include "formats/metadata_query.h"

bool is_async_helper(const struct metadata *metadata, uint32_t method)
{
    if (token_table(method) == TABLE_METHOD_SPEC)
        method = metadata_get(metadata, method, COLUMN_METHOD_SPEC_METHOD);
    struct metadata_type_name type = metadata_type_name(
        metadata, metadata_outermost_type(metadata, metadata_declaring_type(metadata, method)));
    return strcmp(type.name, "AsyncHelpers") == 0 &&
           strcmp(type.space, "System.Runtime.CompilerServices") == 0;
}

bool may_suspend(const struct metadata *metadata, const struct il_body *body, uint32_t index)
{
    return index < il_count(body) && body->instructions[index].opcode == IL_CALL &&
           is_async_helper(metadata, (uint32_t)body->instructions[index].operand);
}
