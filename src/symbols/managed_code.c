// The precompiled code of a managed image, and the other assemblies that it refers to.
#include "base/table.h"
#include "formats/metadata_query.h"
#include "formats/signature.h"
#include "symbols/managed_image_state.h"

#define CORE_LIBRARY "System.Private.CoreLib"

enum {
    MAX_TYPE_ARGUMENTS = 128, // any further ones show as their parameters
    MAX_FORWARDS = 8
};

static uint32_t manifest_module(const struct managed_image *image)
{
    return metadata_row_count(&image->metadata, TABLE_ASSEMBLY_REF) + 1;
}

static const char *module_name(const struct managed_image *image, uint32_t module)
{
    if (module == (uint32_t)R2R_CORE_LIBRARY)
        return CORE_LIBRARY;
    if (module == R2R_OWN_MODULE)
        return managed_image_name(image);
    uint32_t manifest = manifest_module(image);
    return module < manifest
               ? metadata_get_string(&image->metadata, module, COLUMN_ASSEMBLY_REF_NAME)
               : metadata_get_string(&image->manifest, module - manifest, COLUMN_ASSEMBLY_REF_NAME);
}

static struct managed_image *resolve(struct managed_image *image, const char *name)
{
    if (!*name)
        return NULL;
    if (!strcmp(name, managed_image_name(image)))
        return image;
    return image->resolver.find ? image->resolver.find(image->resolver.context, name) : NULL;
}

// Tokens hold only for the very build that the code was compiled with, which the manifest records.
static bool is_expected_build(const struct managed_image *image, uint32_t module,
                              const struct managed_image *candidate)
{
    static const uint8_t any[PE_GUID_SIZE];
    uint32_t manifest = manifest_module(image);
    struct span expected;
    return module <= manifest ||
           !span_slice(r2r_section(&image->r2r, R2R_MANIFEST_MVIDS),
                       (uint64_t)(module - manifest - 1) * PE_GUID_SIZE, PE_GUID_SIZE, &expected) ||
           span_equal(expected, span_of(any, sizeof any)) ||
           span_equal(expected, metadata_get_guid(&candidate->metadata, 1, COLUMN_MODULE_MVID));
}

static struct managed_image *find_module(struct managed_image *image, uint32_t module)
{
    if (module == R2R_OWN_MODULE)
        return image->r2r.is_composite ? NULL : image;
    uint32_t last =
        manifest_module(image) + metadata_row_count(&image->manifest, TABLE_ASSEMBLY_REF);
    bool is_core = module == (uint32_t)R2R_CORE_LIBRARY;
    if (module > last && !is_core)
        return NULL;
    if (!image->modules)
        image->modules = xcalloc(last + 1, sizeof(struct managed_image *));
    struct managed_image **slot = &image->modules[is_core ? R2R_OWN_MODULE : module];
    if (!*slot) {
        struct managed_image *found = resolve(image, module_name(image, module));
        *slot = found && is_expected_build(image, module, found) ? found : NULL;
    }
    return *slot;
}

static const struct metadata *find_metadata(void *context, uint32_t module, const char **name)
{
    struct managed_image *image = context;
    if (module == manifest_module(image))
        return &image->manifest;
    struct managed_image *found = find_module(image, module);
    if (!found)
        *name = module_name(image, module);
    return found ? &found->metadata : NULL;
}

// The manifest names the assembly of a type as a ModuleRef: "#Assembly:N" is that assembly as
// module N sees it, and "#:N" is module N itself.
static struct managed_image *find_scope(struct managed_image *image, uint32_t type)
{
    const struct metadata *manifest = &image->manifest;
    uint32_t scope =
        metadata_get(manifest, metadata_outermost_type(manifest, type), COLUMN_TYPE_REF_SCOPE);
    if (token_table(scope) == TABLE_ASSEMBLY_REF)
        return find_module(image, manifest_module(image) + token_row(scope));
    const char *name = metadata_get_string(manifest, scope, COLUMN_MODULE_REF_NAME);
    const char *colon = strrchr(name, ':');
    if (name[0] != '#' || !colon)
        return resolve(image, name);
    if (colon == name + 1)
        return find_module(image, (uint32_t)strtoul(colon + 1, NULL, 10));
    AUTO_FREE char *assembly = xasprintf("%.*s", (int)(colon - name - 1), name + 1);
    return resolve(image, assembly);
}

// The name of the assembly to which `facade` forwards a type that `user` refers to, or "".
static const char *find_forward(const struct metadata *facade, const struct metadata *user,
                                uint32_t type)
{
    struct metadata_type_name wanted =
        metadata_type_name(user, metadata_outermost_type(user, type));
    for (uint32_t row = 1; row <= metadata_row_count(facade, TABLE_EXPORTED_TYPE); row++) {
        if (strcmp(metadata_get_string(facade, row, COLUMN_EXPORTED_TYPE_NAME), wanted.name) != 0)
            continue;
        uint32_t target = metadata_get(facade, row, COLUMN_EXPORTED_TYPE_IMPLEMENTATION);
        if (token_table(target) == TABLE_ASSEMBLY_REF &&
            !strcmp(metadata_get_string(facade, row, COLUMN_EXPORTED_TYPE_NAMESPACE), wanted.space))
            return metadata_get_string(facade, target, COLUMN_ASSEMBLY_REF_NAME);
    }
    return "";
}

// Forwarders are followed, so that a type has the assembly that it has in JIT code.
static const char *find_assembly(void *context, const struct metadata *user, uint32_t type)
{
    struct managed_image *image = context;
    bool is_manifest = user == &image->manifest;
    const char *name = is_manifest ? "" : metadata_assembly_of(user, type);
    struct managed_image *scope = is_manifest ? find_scope(image, type) : resolve(image, name);
    for (int i = 0; scope && i < MAX_FORWARDS; i++) {
        const char *next = find_forward(&scope->metadata, user, type);
        name = *next ? next : managed_image_name(scope);
        scope = resolve(image, next);
    }
    return name;
}

static uint32_t match_method(const struct metadata *metadata, uint32_t type,
                             const struct metadata *manifest, uint32_t reference)
{
    const char *name = metadata_method_name(manifest, reference);
    AUTO_BUFFER struct buffer wanted = {0};
    AUTO_BUFFER struct buffer overload = {0};
    name_overload(manifest, reference, &wanted);
    struct metadata_rows rows = metadata_list(metadata, type, COLUMN_TYPE_DEF_METHOD_LIST);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t method = token_of(TABLE_METHOD_DEF, row);
        if (strcmp(metadata_method_name(metadata, method), name) != 0)
            continue;
        buffer_truncate(&overload, 0);
        name_overload(metadata, method, &overload);
        if (span_equal(buffer_span(&overload), buffer_span(&wanted)))
            return method;
    }
    return 0;
}

// Another assembly's generic code, compiled into this image, is known only by name.
static struct method_definition find_definition(struct managed_image *image, uint32_t reference)
{
    const struct metadata *manifest = &image->manifest;
    if (!metadata_has(manifest, reference))
        return (struct method_definition){0};
    if (!image->definitions)
        image->definitions =
            xcalloc(metadata_row_count(manifest, TABLE_MEMBER_REF), sizeof *image->definitions);
    struct method_definition *known = &image->definitions[token_row(reference) - 1];
    uint32_t type = metadata_generic_type(manifest, metadata_declaring_type(manifest, reference));
    struct managed_image *scope = known->image ? NULL : find_scope(image, type);
    for (int i = 0; scope && i < MAX_FORWARDS; i++) {
        uint32_t definition = metadata_match_type(&scope->metadata, manifest, type);
        if (definition) {
            *known = (struct method_definition){
                scope, match_method(&scope->metadata, definition, manifest, reference)};
            break;
        }
        scope = resolve(image, find_forward(&scope->metadata, manifest, type));
    }
    return known->token ? *known : (struct method_definition){0};
}

static struct method_definition find_definer(struct managed_image *image,
                                             const struct r2r_method *method)
{
    if (token_table(method->token) == TABLE_METHOD_DEF)
        return (struct method_definition){find_module(image, method->module), method->token};
    if (method->module == manifest_module(image))
        return find_definition(image, method->token);
    return (struct method_definition){0};
}

bool managed_image_function_code(struct managed_image *image, uint32_t function,
                                 struct precompiled_code *code)
{
    *code = (struct precompiled_code){0};
    struct r2r_method method;
    if (image->r2r.status != R2R_READABLE || !r2r_function_method(&image->r2r, function, &method))
        return false;
    struct method_definition definition = find_definer(image, &method);
    bool is_cold = method.cold_count && function >= method.first_cold_function;
    *code = (struct precompiled_code){
        .kind = PRECOMPILED_METHOD,
        .method_index = method.first_function,
        .method_rva = r2r_function_range(&image->r2r, method.first_function).rva,
        .function = r2r_function_range(&image->r2r, function),
        .unwind_data = r2r_unwind_data(&image->r2r, function),
        .is_cold = is_cold && r2r_continues_frame(&image->r2r, function),
        .definer = definition.image,
        .token = definition.token,
        .form = method.form};
    code->is_funclet = function != method.first_function && !code->is_cold;
    if (code->form == FORM_ORDINARY && code->definer &&
        metadata_is_runtime_async(&code->definer->metadata, code->token))
        code->form = FORM_THUNK;
    return true;
}

bool managed_image_find_code(struct managed_image *image, uint32_t rva,
                             struct precompiled_code *code)
{
    *code = (struct precompiled_code){0};
    uint32_t function;
    if (image->r2r.status != R2R_READABLE)
        return false;
    if (r2r_find_function(&image->r2r, rva, &function))
        return managed_image_function_code(image, function, code);
    if (pe_range_holds(image->r2r.thunks, rva))
        code->kind = PRECOMPILED_STUB;
    return code->kind == PRECOMPILED_STUB;
}

struct named_arguments {
    struct buffer text;
    const char *items[MAX_TYPE_ARGUMENTS];
};

static struct type_arguments name_arguments(struct managed_image *image, struct r2r_types types,
                                            enum name_form form, struct named_arguments *named)
{
    struct signature_modules modules = {find_metadata, find_assembly, image};
    struct cursor signature = cursor_of(types.bytes);
    size_t count = min_u64(types.count, MAX_TYPE_ARGUMENTS), starts[MAX_TYPE_ARGUMENTS];
    named->text = (struct buffer){0};
    for (size_t i = 0; i < count; i++) {
        starts[i] = named->text.size;
        struct cursor type = cursor_of(signature_skip_type(&signature));
        name_signature_type(&type, &modules, types.module, form, &named->text);
        buffer_u8(&named->text, 0);
    }
    for (size_t i = 0; i < count; i++)
        named->items[i] = named->text.data + starts[i];
    return (struct type_arguments){named->items, count};
}

void managed_image_code_name(struct managed_image *image, const struct precompiled_code *code,
                             enum name_form form, struct buffer *out)
{
    struct r2r_method method;
    if (code->kind != PRECOMPILED_METHOD ||
        !r2r_function_method(&image->r2r, code->method_index, &method))
        return;
    struct named_arguments class_names, method_names;
    struct type_arguments class_arguments =
        name_arguments(image, method.class_arguments, form, &class_names);
    struct type_arguments method_arguments =
        name_arguments(image, method.method_arguments, form, &method_names);
    const struct metadata *manifest = &image->manifest;
    if (code->definer) {
        name_method(&code->definer->metadata, code->token, class_arguments, method_arguments, out);
    } else if (method.module == manifest_module(image)) {
        uint32_t type = metadata_declaring_type(manifest, method.token);
        name_qualified_type(manifest, metadata_generic_type(manifest, type), class_arguments, out);
        buffer_printf(out, ".%s", metadata_method_name(manifest, method.token));
    } else {
        buffer_printf(out, "%s!0x%08x", module_name(image, method.module), method.token);
    }
    if (code->form >= FORM_THUNK)
        buffer_string(out, code->form == FORM_THUNK ? ASYNC_THUNK_SUFFIX : ASYNC_RESUMPTION_SUFFIX);
    buffer_deinit(&class_names.text);
    buffer_deinit(&method_names.text);
}

void managed_image_il_map(const struct managed_image *image, const struct precompiled_code *code,
                          struct il_map_entry **entries)
{
    // What the runtime makes has a map of IL that is not the method's. It counts as its start.
    if (code->form >= FORM_THUNK) {
        array_clear(*entries);
        arrput(*entries, (struct il_map_entry){0});
        return;
    }
    r2r_read_il_map(&image->r2r, code->method_index, entries);
    il_map_fill_gaps(*entries, arrlenu(*entries));
}

int32_t managed_image_il_offset(struct managed_image *image, const struct precompiled_code *code,
                                uint32_t rva)
{
    struct r2r_method method;
    if (code->kind != PRECOMPILED_METHOD ||
        !r2r_function_method(&image->r2r, code->method_index, &method))
        return NO_IL_OFFSET;
    if (!image->il_map || image->il_map_method != code->method_index) {
        managed_image_il_map(image, code, &image->il_map);
        image->il_map_method = code->method_index;
    }
    const struct il_map_entry *entry = il_map_find(image->il_map, arrlenu(image->il_map),
                                                   r2r_native_offset(&image->r2r, &method, rva));
    return entry ? entry->il_offset : NO_IL_OFFSET;
}
