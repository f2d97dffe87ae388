#include "recorder/instrument/exclusion.h"

#include "base/pattern.h"
#include "base/text.h"
#include "formats/metadata_query.h"
#include "il/body.h"
#include "recorder/instrument/generated.h"

struct excluder {
    const struct guest_module *module;
    const struct metadata *metadata;
    const struct portable_pdb *pdb;
    const bool *generated_documents;
    bool *methods, *types;
    uint32_t *pending; // methods whose bodies may lead to generated ones
};

static void exclude_method(struct excluder *excluder, uint32_t method)
{
    if (token_table(method) != TABLE_METHOD_DEF || !metadata_has(excluder->metadata, method) ||
        excluder->methods[token_row(method)])
        return;
    excluder->methods[token_row(method)] = true;
    arrput(excluder->pending, method);
}

// All the methods of the type, or those with this name.
static void exclude_members(struct excluder *excluder, uint32_t type, const char *name)
{
    if (token_table(type) != TABLE_TYPE_DEF)
        return;
    struct metadata_rows rows =
        metadata_list(excluder->metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        if (!name || strcmp(metadata_method_name(excluder->metadata, method), name) == 0)
            exclude_method(excluder, method);
    }
}

static void exclude_parent(struct excluder *excluder, uint32_t parent)
{
    const struct metadata *metadata = excluder->metadata;
    enum metadata_table table = token_table(parent);
    if (table == TABLE_ASSEMBLY || table == TABLE_MODULE) {
        memset(excluder->methods, true, metadata_row_count(metadata, TABLE_METHOD_DEF) + 1);
    } else if (table == TABLE_TYPE_DEF && metadata_has(metadata, parent)) {
        excluder->types[token_row(parent)] = true;
    } else if (table == TABLE_PROPERTY || table == TABLE_EVENT) {
        struct metadata_rows rows =
            metadata_find(metadata, COLUMN_METHOD_SEMANTICS_ASSOCIATION, parent);
        for (uint32_t row = rows.first; row < rows.end; row++)
            exclude_method(excluder, metadata_get(metadata, row, COLUMN_METHOD_SEMANTICS_METHOD));
    } else {
        exclude_method(excluder, parent);
    }
}

static bool attribute_fits(const char *pattern, struct metadata_type_name type)
{
    AUTO_BUFFER struct buffer name = {0};
    if (strchr(pattern, '.'))
        buffer_printf(&name, "%s.", type.space);
    buffer_string(&name, type.name);
    if (pattern_matches(pattern, buffer_text(&name)))
        return true;
    if (text_ends_with(type.name, "Attribute"))
        buffer_truncate(&name, name.size - strlen("Attribute"));
    return pattern_matches(pattern, buffer_text(&name));
}

// A tool marks its own part of a partial type, and must not take the user's part with it. The
// tool's part is left out by its file.
static bool marks_generated_part(const struct excluder *excluder, uint32_t constructor,
                                 uint32_t parent)
{
    const struct metadata *metadata = excluder->metadata;
    if (token_table(parent) != TABLE_TYPE_DEF ||
        strcmp(metadata_type_name(metadata, metadata_declaring_type(metadata, constructor)).name,
               "GeneratedCodeAttribute") != 0)
        return false;
    struct metadata_rows rows = metadata_list(metadata, parent, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        struct sequence_points points =
            portable_pdb_sequence_points(excluder->pdb, token_of(TABLE_METHOD_DEF, row));
        struct sequence_point point;
        if (sequence_points_next(&points, &point) && excluder->generated_documents[point.document])
            return true;
    }
    return false;
}

static void exclude_attributed(struct excluder *excluder, const char *const *names, bool *used)
{
    const struct metadata *metadata = excluder->metadata;
    struct {
        uint32_t key;
        bool value;
    } *verdicts = NULL; // by constructor
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_CUSTOM_ATTRIBUTE); row++) {
        uint32_t constructor = metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_CONSTRUCTOR);
        if (hmgeti(verdicts, constructor) < 0) {
            uint32_t type = metadata_declaring_type(metadata, constructor);
            bool excludes = false;
            for (size_t i = 0; i < arrlenu(names); i++)
                if (attribute_fits(names[i], metadata_type_name(metadata, type)))
                    excludes = used[i] = true;
            hmput(verdicts, constructor, excludes);
        }
        uint32_t parent = metadata_get(metadata, row, COLUMN_CUSTOM_ATTRIBUTE_PARENT);
        if (hmget(verdicts, constructor) && !marks_generated_part(excluder, constructor, parent))
            exclude_parent(excluder, parent);
    }
    hmfree(verdicts);
}

static void exclude_types(struct excluder *excluder)
{
    for (uint32_t row = 1; row <= metadata_row_count(excluder->metadata, TABLE_TYPE_DEF); row++) {
        uint32_t type = token_of(TABLE_TYPE_DEF, row), outer = type;
        for (int depth = 0; depth < MAX_NESTING && metadata_has(excluder->metadata, outer);
             depth++) {
            if (excluder->types[token_row(outer)]) {
                exclude_members(excluder, type, NULL);
                break;
            }
            outer = metadata_enclosing_type(excluder->metadata, outer);
        }
    }
}

// Names cannot tell which overload a lambda was written in, but the code that refers to it can.
static void follow_reference(struct excluder *excluder, const struct il_instruction *instruction)
{
    const struct metadata *metadata = excluder->metadata;
    uint32_t member = (uint32_t)instruction->operand;
    if (token_table(member) == TABLE_METHOD_SPEC)
        member = metadata_get(metadata, member, COLUMN_METHOD_SPEC_METHOD);
    uint32_t type = type_of_member(metadata, member);
    const char *name = metadata_method_name(metadata, member);
    if (name[0] == '<' || text_starts_with(name, "_Lambda$"))
        exclude_members(excluder, type, name);
    else if (is_fsharp_closure(metadata, type))
        exclude_members(excluder, type, NULL);
}

static void exclude_generated(struct excluder *excluder)
{
    struct il_body body = {0};
    AUTO_FREE uint32_t *move_nexts = portable_pdb_move_next_methods(
        excluder->pdb, metadata_row_count(excluder->metadata, TABLE_METHOD_DEF));
    while (arrlenu(excluder->pending)) {
        uint32_t method = arrpop(excluder->pending);
        uint32_t move_next = move_nexts[token_row(method)];
        if (move_next)
            exclude_members(excluder, metadata_declaring_type(excluder->metadata, move_next), NULL);
        if (!il_body_decode(guest_module_body(excluder->module, method), &body, NULL))
            continue;
        array_each (instruction, body.instructions)
            if (instruction->opcode == IL_LDFTN || instruction->opcode == IL_CALL ||
                instruction->opcode == IL_CALLVIRT || instruction->opcode == IL_NEWOBJ ||
                instruction->opcode == IL_LDSFLD)
                follow_reference(excluder, instruction);
    }
    il_body_deinit(&body);
}

// The copy constructor of a record has the line of the type, though only `with` calls it.
static void exclude_copy_constructors(struct excluder *excluder)
{
    const struct metadata *metadata = excluder->metadata;
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_METHOD_DEF); row++) {
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        if (strcmp(metadata_method_name(metadata, method), "<Clone>$") != 0)
            continue;
        struct metadata_rows rows = metadata_list(
            metadata, metadata_declaring_type(metadata, method), COLUMN_TYPE_DEF_METHOD_LIST);
        for (uint32_t other = rows.first; other < rows.end; other++) {
            uint32_t member = token_of(TABLE_METHOD_DEF, other);
            if (strcmp(metadata_method_name(metadata, member), ".ctor") == 0 &&
                metadata_find_attribute(metadata, member, NULL, "CompilerGeneratedAttribute"))
                excluder->methods[other] = true;
        }
    }
}

bool *excluded_methods(const struct guest_module *module, const struct portable_pdb *pdb,
                       const char *const *names, bool *used, const bool *generated)
{
    const struct metadata *metadata = module->metadata;
    struct excluder excluder = {
        module,
        metadata,
        pdb,
        generated,
        xcalloc(metadata_row_count(metadata, TABLE_METHOD_DEF) + 1, sizeof(bool)),
        xcalloc(metadata_row_count(metadata, TABLE_TYPE_DEF) + 1, sizeof(bool))};
    exclude_attributed(&excluder, names, used);
    exclude_types(&excluder);
    exclude_generated(&excluder);
    exclude_copy_constructors(&excluder);
    free(excluder.types);
    arrfree(excluder.pending);
    return excluder.methods;
}
