#include "recorder/code/descriptions.h"

#include "base/text.h"
#include "wire/parts.h"

void describer_deinit(struct describer *describer)
{
    buffer_deinit(&describer->name);
    word_table_deinit(&describer->functions);
}

struct type_names {
    char *items[WIRE_MAX_TYPE_ARGUMENTS];
    size_t count;
};

static void type_names_deinit(struct type_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
}

static struct type_arguments as_arguments(const struct type_names *names)
{
    return (struct type_arguments){(const char *const *)names->items, names->count};
}

static void read_type(struct code_map *map, struct cursor *in, unsigned depth, struct buffer *name);

static void read_types(struct code_map *map, struct cursor *in, unsigned depth,
                       struct type_names *names)
{
    size_t count = cursor_u8(in);
    if (count > COUNT_OF(names->items))
        cursor_fail(in);
    for (names->count = 0; names->count < count && !in->failed;) {
        struct buffer name = {0};
        read_type(map, in, depth + 1, &name);
        names->items[names->count++] = name.data;
    }
}

// "List" for "System.Collections.Generic.List`1".
static void read_bare_name(struct cursor *in, struct buffer *name)
{
    struct buffer whole AUTO_BUFFER = {0};
    text_append_utf16(&whole, wire_part(in));
    const char *dot = strrchr(buffer_text(&whole), '.');
    const char *own = dot ? dot + 1 : buffer_text(&whole);
    size_t size = strcspn(own, "`");
    buffer_append(name, size ? own : "?", size ? size : 1);
}

static void read_type(struct code_map *map, struct cursor *in, unsigned depth, struct buffer *name)
{
    uint8_t tag = depth <= WIRE_MAX_TYPE_DEPTH + 1 ? cursor_u8(in) : DESCRIBED_NOTHING;
    if (tag == DESCRIBED_ARRAY) {
        uint8_t rank = cursor_u8(in);
        read_type(map, in, depth + 1, name);
        buffer_printf(name, "[%.*s]", rank ? rank - 1 : 0, ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,");
    } else if (tag == DESCRIBED_CLASS) {
        const struct module_row *row = code_map_module(map, cursor_u64(in));
        uint32_t token = cursor_u32(in);
        struct type_names arguments CLEANUP(type_names_deinit);
        read_types(map, in, depth, &arguments);
        if (row && row->binary)
            name_type(managed_image_metadata(row->binary->managed), token, as_arguments(&arguments),
                      name);
        else
            buffer_string(name, "?");
    } else if (tag == DESCRIBED_NAME) {
        cursor_u64(in); // the module
        read_bare_name(in, name);
        struct type_names arguments CLEANUP(type_names_deinit);
        read_types(map, in, depth, &arguments);
        for (size_t i = 0; i < arguments.count; i++)
            buffer_printf(name, "%s%s", i ? ", " : "<", arguments.items[i]);
        buffer_string(name, arguments.count ? ">" : "");
    } else {
        buffer_string(name, NAME_CANON);
    }
}

void describe_type_name(struct code_map *map, struct span description, struct buffer *name)
{
    struct cursor in = cursor_of(description);
    read_type(map, &in, 0, name);
}

// A module's ID holds only in one process and until it unloads, so its row is hashed instead.
static uint64_t hash_definition(uint64_t hash, const struct module_row *row, uint32_t token)
{
    return word_mix(hash, (uint64_t)(row ? row->module : 0) << 32 | token);
}

// `module` is the method's own, or that of one of its type arguments.
static struct module_row *involve_module(struct described_method *method, struct code_map *map,
                                         uint64_t module)
{
    if (code_map_is_collectible(map, module))
        method->collectible_module = module;
    return code_map_module(map, module);
}

static uint64_t hash_types(uint64_t hash, struct code_map *map, struct cursor *in, size_t count,
                           struct described_method *method)
{
    // The types come in preorder, each with the count of those directly inside it.
    for (hash = word_mix(hash, count); count && !in->failed; count--) {
        uint8_t tag = cursor_u8(in), detail = 0;
        if (tag == DESCRIBED_CLASS) {
            const struct module_row *row = involve_module(method, map, cursor_u64(in));
            hash = hash_definition(hash, row, cursor_u32(in));
            count += detail = cursor_u8(in);
        } else if (tag == DESCRIBED_NAME) {
            involve_module(method, map, cursor_u64(in));
            hash = word_mix(hash, word_hash(wire_part(in)));
            count += detail = cursor_u8(in);
        } else if (tag == DESCRIBED_ARRAY) {
            detail = cursor_u8(in);
            count++;
        }
        hash = word_mix(hash, (uint64_t)tag << 8 | detail);
    }
    return hash;
}

static void name_defined_method(struct describer *describer, struct code_map *map,
                                struct cursor *in, const struct described_method *method)
{
    struct type_names of_class CLEANUP(type_names_deinit), of_method CLEANUP(type_names_deinit);
    read_types(map, in, 0, &of_class);
    read_types(map, in, 0, &of_method);
    if (method->row && method->row->binary)
        managed_image_method_name(method->row->binary->managed, method->token,
                                  as_arguments(&of_class), as_arguments(&of_method),
                                  &describer->name);
    else
        buffer_printf(&describer->name, "%s!0x%08x",
                      method->row ? describer->profile->modules[method->row->module].name : "?",
                      method->token);
}

static struct signature_class read_signature_class(struct code_map *map, struct cursor *in)
{
    struct signature_class found = {cursor_u64(in)};
    struct span description = wire_part(in);
    struct cursor type = cursor_of(description);
    struct buffer name = {0};
    uint8_t tag = cursor_u8(&type);
    if (tag != DESCRIBED_NOTHING)
        describe_type_name(map, description, &name);
    if (!name.size)
        buffer_string(&name, "?");
    found.name = name.data;
    const struct module_row *row =
        tag == DESCRIBED_CLASS ? code_map_module(map, cursor_u64(&type)) : NULL;
    if (row && row->binary) {
        found.metadata = managed_image_metadata(row->binary->managed);
        found.token = cursor_u32(&type);
    }
    return found;
}

static void read_name_and_signature(struct code_map *map, struct cursor *in, struct buffer *name)
{
    struct span text = wire_part(in);
    text_append_utf16(name, text);
    if (!text.size)
        buffer_string(name, "<unnamed>");
    struct span signature = wire_part(in);
    AUTO_ARRAY struct signature_class *classes = NULL;
    while (cursor_remaining(in))
        arrput(classes, read_signature_class(map, in));
    name_parameters(signature, (struct signature_classes){classes, arrlenu(classes)}, name);
    array_each (each, classes)
        free((char *)each->name);
}

static uint32_t dynamic_module(struct describer *describer)
{
    if (!describer->dynamic_module)
        describer->dynamic_module =
            profile_add_module(describer->profile, &(struct profile_module){"[dynamic]"});
    return describer->dynamic_module;
}

static uint32_t named_function(struct describer *describer, const struct described_method *method)
{
    uint32_t module = method->row ? method->row->module : dynamic_module(describer);
    return profile_function(
        describer->profile,
        &(struct profile_function){buffer_text(&describer->name), module, method->token});
}

static struct described_method read_defined_method(struct describer *describer,
                                                   struct code_map *map, struct cursor *in)
{
    struct described_method method = {.module = cursor_u64(in)};
    method.row = involve_module(&method, map, method.module);
    method.token = cursor_u32(in);
    struct cursor arguments = *in;
    uint64_t key = hash_definition(0, method.row, method.token);
    for (int list = 0; list < 2; list++) { // the class's arguments, then the method's
        size_t count = cursor_u8(in);
        method.is_instantiation |= count > 0;
        key = hash_types(key, map, in, count, &method);
    }
    method.function = (uint32_t)word_table_get(&describer->functions, key);
    if (!method.function) {
        name_defined_method(describer, map, &arguments, &method);
        method.function = named_function(describer, &method);
        word_table_put(&describer->functions, key, method.function);
    }
    return method;
}

struct described_method describe_method(struct describer *describer, struct code_map *map,
                                        struct span description)
{
    struct buffer *name = &describer->name;
    buffer_truncate(name, 0);
    struct cursor in = cursor_of(description);
    uint8_t tag = cursor_u8(&in);
    if (tag == DESCRIBED_METHOD)
        return read_defined_method(describer, map, &in);
    struct described_method method = {.is_dynamic = true};
    if (tag == DESCRIBED_EMITTED) {
        method.module = cursor_u64(&in);
        method.row = involve_module(&method, map, method.module);
        text_append_utf16(name, wire_part(&in));
        buffer_string(name, name->size ? "." : "");
    }
    read_name_and_signature(map, &in, name);
    method.function = named_function(describer, &method);
    return method;
}

uint32_t managed_frame(struct profile *profile, const struct described_method *method,
                       enum code_kind kind, int32_t il_offset)
{
    struct profile_frame frame = {method->function, kind, il_offset < 0 ? NO_IL_OFFSET : il_offset};
    struct managed_lines *lines =
        method->row && method->row->binary ? method->row->binary->lines : NULL;
    struct source_line source;
    if (lines && managed_lines_find(lines, method->token, frame.il_offset, &source)) {
        frame.file = source.file;
        frame.file_hash = source.file_hash;
        frame.line = source.line;
    }
    return profile_frame(profile, &frame);
}
