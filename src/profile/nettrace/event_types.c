#include "profile/nettrace/event_types.h"

#include "base/text.h"
#include "formats/metadata_query.h"
#include "formats/method_search.h"
#include "profile/nettrace/event_names.h"

#define HOST_OF_DYNAMIC_METHODS "Anonymously Hosted DynamicMethods Assembly" // it has no types

enum {
    MAX_BASE_TYPES = 64
};

void event_types_find(const struct metadata *metadata, const char *type, struct event_type **found)
{
    AUTO_FREE char *path = xasprintf("%.*s", (int)strcspn(type, "["), type);
    char *dot = strrchr(path, '.');
    const char *name = dot ? dot + 1 : path, *space = dot ? path : "";
    if (dot)
        *dot = '\0';
    struct event_type_arguments arguments CLEANUP(event_type_arguments_deinit);
    event_type_arguments_init(&arguments, type, NAME_SHORT);
    struct method_search search =
        method_search_types(metadata, type_name_in_source(span_of(name, strcspn(name, "`"))));
    for (uint32_t row; (row = token_row(method_search_next(&search)));) {
        uint32_t token = token_of(TABLE_TYPE_DEF, row);
        if (strcmp(metadata_get_string(metadata, row, COLUMN_TYPE_DEF_NAME), name) != 0 ||
            strcmp(metadata_type_name(metadata, token).space, space) != 0)
            continue;
        struct metadata_rows parameters =
            metadata_find(metadata, COLUMN_GENERIC_PARAM_OWNER, token);
        if (parameters.end - parameters.first == arguments.count)
            arrput(*found, ((struct event_type){metadata, token}));
    }
}

bool frame_is_messenger(const struct profile *profile, uint32_t frame)
{
    enum code_kind kind = profile->frames[frame].kind;
    const char *name = profile->functions[profile->frames[frame].function].name;
    return kind >= CODE_GC || kind == CODE_UNKNOWN || text_starts_with(name, "IL_STUB") ||
           text_starts_with(name, "System.Runtime.EH.") ||
           text_starts_with(name, "System.Runtime.StackFrameIterator.") ||
           text_starts_with(name, "System.Runtime.ExceptionServices.InternalCalls.") ||
           text_starts_with(name, "System.Diagnostics.Tracing.NativeRuntimeEventSource.");
}

void thrown_search_init(struct thrown_search *search, struct profile *profile, struct span type,
                        uint32_t leaf, bool is_whole_stack)
{
    const struct profile_frame *frame = &profile->frames[leaf];
    const struct profile_function *function = &profile->functions[frame->function];
    *search = (struct thrown_search){profile, .module = function->module,
                                     .site = {NULL, function->token, frame->il_offset,
                                              is_whole_stack && frame->kind == CODE_TIER0}};
    text_append_utf16(&search->type, type);
}

void thrown_search_deinit(struct thrown_search *search)
{
    buffer_deinit(&search->type);
    arrfree(search->candidates);
}

void thrown_search_add(struct thrown_search *search, uint32_t module,
                       const struct managed_image *image, bool is_emitted)
{
    bool is_thrower = module && module == search->module;
    if (is_thrower)
        search->site.image = image;
    if (image)
        event_types_find(managed_image_metadata(image), buffer_text(&search->type),
                         &search->candidates);
    else if (!is_emitted || is_thrower)
        search->lacks_module = true;
    else if (strcmp(search->profile->modules[module].name, HOST_OF_DYNAMIC_METHODS) != 0)
        search->may_be_emitted = true;
}

static bool may_be_exception(struct event_type type)
{
    uint32_t base = type.token;
    for (int depth = 0; token_row(base) && depth < MAX_BASE_TYPES; depth++) {
        struct metadata_type_name name = metadata_type_name(type.metadata, base);
        if (!strcmp(name.space, "System") && !text_ends_with(name.name, "Exception"))
            return false;
        if (token_table(base) != TABLE_TYPE_DEF || !strcmp(name.space, "System"))
            return true;
        base = metadata_generic_type(type.metadata,
                                     metadata_get(type.metadata, base, COLUMN_TYPE_DEF_EXTENDS));
    }
    return token_row(base);
}

static bool is_same_type(struct event_type a, struct event_type b)
{
    return metadata_same_type(a.metadata, a.token, b.metadata, b.token) &&
           !strcmp(metadata_assembly_of(a.metadata, a.token),
                   metadata_assembly_of(b.metadata, b.token));
}

// Leaves each exception type once, or just the one that the IL throws.
static void narrow_down(struct thrown_search *search)
{
    struct event_type *types = search->candidates;
    size_t count = 0;
    array_each (type, types) {
        size_t same = 0;
        while (same < count && !is_same_type(types[same], *type))
            same++;
        if (same == count && may_be_exception(*type))
            types[count++] = *type;
    }
    uint32_t thrown =
        count > 1 || search->may_be_emitted ? call_site_thrown_type(&search->site) : 0;
    for (size_t i = 0; thrown && i < count; i++) {
        if (is_same_type(types[i],
                         (struct event_type){managed_image_metadata(search->site.image), thrown})) {
            types[0] = types[i];
            count = 1;
            search->may_be_emitted = false;
        }
    }
    arrsetlen(search->candidates, count);
}

// The event's own name would not be that type's.
static bool has_nested_candidate(const struct thrown_search *search)
{
    array_each (type, search->candidates)
        if (token_row(metadata_enclosing_type(type->metadata, type->token)))
            return true;
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// "Shop.Cart.Failure or Shop.Order.Failure", in an order that does not depend on the run.
static void name_candidates(const struct thrown_search *search, enum name_form form,
                            struct buffer *out)
{
    struct event_type_arguments storage CLEANUP(event_type_arguments_deinit);
    struct type_arguments arguments =
        event_type_arguments_init(&storage, buffer_text(&search->type), form);
    AUTO_ARRAY char **names = NULL;
    array_each (type, search->candidates) {
        struct buffer name = {0};
        name_qualified_type(type->metadata, type->token, arguments, &name);
        buffer_u8(&name, 0);
        arrput(names, name.data);
    }
    array_sort(names, compare_names);
    for (size_t i = 0; i < arrlenu(names); i++)
        if (!i || strcmp(names[i], names[i - 1]) != 0)
            buffer_printf(out, "%s%s", i ? " or " : "", names[i]);
    array_each (name, names)
        free(*name);
}

uint32_t thrown_search_frame(struct thrown_search *search)
{
    const char *type = buffer_text(&search->type);
    struct buffer name AUTO_BUFFER = {0}, qualified AUTO_BUFFER = {0};
    size_t namesakes = arrlenu(search->candidates);
    narrow_down(search);
    if (search->lacks_module || !arrlenu(search->candidates) ||
        (search->may_be_emitted && has_nested_candidate(search))) {
        event_exception_name(type, NAME_SHORT, &name);
        event_type_name(type, NAME_QUALIFIED, &qualified);
    } else {
        // Its arguments have no assemblies, so with its own it would differ from its allocations.
        const struct event_type *first = search->candidates;
        if (arrlenu(search->candidates) == 1 && (namesakes > 1 || !strchr(type, '[')))
            name_assembly(metadata_assembly_of(first->metadata, first->token), &qualified);
        name_candidates(search, NAME_SHORT, &name);
        name_candidates(search, NAME_QUALIFIED, &qualified);
    }
    return profile_type_frame(search->profile, buffer_text(&name), qualified.data);
}
