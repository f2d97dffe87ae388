#include "formats/metadata_query.h"

#include "formats/signature.h"

uint32_t metadata_declaring_type(const struct metadata *metadata, uint32_t method)
{
    if (token_table(method) == TABLE_MEMBER_REF)
        return metadata_get(metadata, method, COLUMN_MEMBER_REF_CLASS);
    return metadata_list_owner(metadata, COLUMN_TYPE_DEF_METHOD_LIST, method);
}

uint32_t metadata_enclosing_type(const struct metadata *metadata, uint32_t type)
{
    if (token_table(type) == TABLE_TYPE_REF) {
        uint32_t scope = metadata_get(metadata, type, COLUMN_TYPE_REF_SCOPE);
        return token_table(scope) == TABLE_TYPE_REF ? scope : 0;
    }
    const uint32_t nested_visibilities = 6;
    if (token_table(type) != TABLE_TYPE_DEF ||
        !(metadata_get(metadata, type, COLUMN_TYPE_DEF_FLAGS) & nested_visibilities))
        return 0;
    struct metadata_rows rows = metadata_find(metadata, COLUMN_NESTED_CLASS_NESTED, type);
    return rows.first < rows.end ? metadata_get(metadata, rows.first, COLUMN_NESTED_CLASS_ENCLOSING)
                                 : 0;
}

uint32_t metadata_outermost_type(const struct metadata *metadata, uint32_t type)
{
    for (int i = 0; i < SIGNATURE_MAX_DEPTH && metadata_enclosing_type(metadata, type); i++)
        type = metadata_enclosing_type(metadata, type);
    return type;
}

const char *metadata_assembly_of(const struct metadata *metadata, uint32_t type)
{
    uint32_t scope =
        token_table(type) == TABLE_TYPE_REF
            ? metadata_get(metadata, metadata_outermost_type(metadata, type), COLUMN_TYPE_REF_SCOPE)
            : 0;
    return token_table(scope) == TABLE_ASSEMBLY_REF
               ? metadata_get_string(metadata, scope, COLUMN_ASSEMBLY_REF_NAME)
               : metadata_get_string(metadata, 1, COLUMN_ASSEMBLY_NAME);
}

uint32_t metadata_generic_type(const struct metadata *metadata, uint32_t type)
{
    if (token_table(type) != TABLE_TYPE_SPEC)
        return type;
    struct cursor signature =
        cursor_of(metadata_get_blob(metadata, type, COLUMN_TYPE_SPEC_SIGNATURE));
    if (cursor_u8(&signature) != ELEMENT_GENERIC_INSTANCE)
        return 0;
    cursor_skip(&signature, 1);
    return signature_read_token(&signature);
}

struct metadata_type_name metadata_type_name(const struct metadata *metadata, uint32_t type)
{
    type = metadata_generic_type(metadata, type);
    bool is_definition = token_table(type) == TABLE_TYPE_DEF;
    if (!is_definition && token_table(type) != TABLE_TYPE_REF)
        return (struct metadata_type_name){"", ""};
    return (struct metadata_type_name){
        metadata_get_string(metadata, type,
                            is_definition ? COLUMN_TYPE_DEF_NAMESPACE : COLUMN_TYPE_REF_NAMESPACE),
        metadata_get_string(metadata, type,
                            is_definition ? COLUMN_TYPE_DEF_NAME : COLUMN_TYPE_REF_NAME)};
}

static uint32_t method_cell(const struct metadata *metadata, uint32_t method,
                            enum metadata_column of_definition, enum metadata_column of_reference)
{
    if (token_table(method) == TABLE_METHOD_SPEC)
        method = metadata_get(metadata, method, COLUMN_METHOD_SPEC_METHOD);
    if (token_table(method) == TABLE_METHOD_DEF)
        return metadata_get(metadata, method, of_definition);
    if (token_table(method) == TABLE_MEMBER_REF)
        return metadata_get(metadata, method, of_reference);
    return 0;
}

const char *metadata_method_name(const struct metadata *metadata, uint32_t method)
{
    return metadata_string(
        metadata, method_cell(metadata, method, COLUMN_METHOD_DEF_NAME, COLUMN_MEMBER_REF_NAME));
}

struct span metadata_method_signature(const struct metadata *metadata, uint32_t method)
{
    return metadata_blob(metadata, method_cell(metadata, method, COLUMN_METHOD_DEF_SIGNATURE,
                                               COLUMN_MEMBER_REF_SIGNATURE));
}

uint32_t metadata_find_attribute(const struct metadata *metadata, uint32_t parent,
                                 const char *space, const char *name)
{
    struct metadata_rows rows = metadata_find(metadata, COLUMN_CUSTOM_ATTRIBUTE_PARENT, parent);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t constructor = metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR);
        struct metadata_type_name type =
            metadata_type_name(metadata, metadata_declaring_type(metadata, constructor));
        if (!strcmp(type.name, name) && (!space || !strcmp(type.space, space)))
            return token_of(TABLE_CUSTOM_ATTRIBUTE, row);
    }
    return 0;
}

bool metadata_same_type(const struct metadata *a, uint32_t a_type, const struct metadata *b,
                        uint32_t b_type)
{
    for (int depth = 0; a_type && b_type && depth < SIGNATURE_MAX_DEPTH; depth++) {
        struct metadata_type_name a_name = metadata_type_name(a, a_type);
        struct metadata_type_name b_name = metadata_type_name(b, b_type);
        if (strcmp(a_name.name, b_name.name) != 0 || strcmp(a_name.space, b_name.space) != 0)
            return false;
        a_type = metadata_enclosing_type(a, a_type);
        b_type = metadata_enclosing_type(b, b_type);
    }
    return !a_type && !b_type;
}

uint32_t metadata_match_type(const struct metadata *metadata, const struct metadata *other,
                             uint32_t type)
{
    const char *name = metadata_type_name(other, type).name;
    for (uint32_t row = 1; *name && row <= metadata_row_count(metadata, TABLE_TYPE_DEF); row++)
        if (!strcmp(metadata_get_string(metadata, row, COLUMN_TYPE_DEF_NAME), name) &&
            metadata_same_type(metadata, token_of(TABLE_TYPE_DEF, row), other, type))
            return token_of(TABLE_TYPE_DEF, row);
    return 0;
}

static bool has_debuggable_attribute(const struct metadata *metadata)
{
    // DebuggingModes.Default and DisableOptimizations. The runtime heeds one only with the other.
    const uint16_t modes = 0x101;
    uint32_t attribute = metadata_find_attribute(metadata, token_of(TABLE_ASSEMBLY, 1),
                                                 "System.Diagnostics", "DebuggableAttribute");
    // After the prolog come either the modes, or two flags that are the same bits.
    struct cursor value =
        cursor_at(metadata_get_blob(metadata, attribute, COLUMN_CUSTOM_ATTRIBUTE_VALUE), 2);
    return (cursor_u16(&value) & modes) == modes;
}

bool metadata_is_debuggable(const struct metadata *metadata)
{
    struct metadata_cache *cache = metadata->cache;
    if (!cache)
        return has_debuggable_attribute(metadata);
    if (!cache->knows_if_debuggable)
        cache->is_debuggable = has_debuggable_attribute(metadata);
    cache->knows_if_debuggable = true;
    return cache->is_debuggable;
}

bool metadata_is_static(const struct metadata *metadata, uint32_t method)
{
    const uint32_t is_static = 0x10;
    return metadata_get(metadata, method, COLUMN_METHOD_DEF_FLAGS) & is_static;
}

bool metadata_has_async_flag(const struct metadata *metadata, uint32_t method)
{
    const uint32_t is_async = 0x2000;
    return metadata_get(metadata, method, COLUMN_METHOD_DEF_IMPL_FLAGS) & is_async;
}

bool metadata_is_runtime_async(const struct metadata *metadata, uint32_t method)
{
    if (!metadata_has_async_flag(metadata, method))
        return false;
    // The core library's helpers for awaiting have the flag too. They return void or a T.
    struct cursor signature = cursor_of(metadata_method_signature(metadata, method));
    signature_read_header(&signature);
    int result = cursor_peek(&signature);
    return result != ELEMENT_VOID && result != ELEMENT_METHOD_VAR;
}

bool metadata_forbids_optimizing(const struct metadata *metadata, uint32_t method)
{
    const uint32_t no_optimization = 0x40;
    return metadata_get(metadata, method, COLUMN_METHOD_DEF_IMPL_FLAGS) & no_optimization;
}
