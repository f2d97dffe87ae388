#include "recorder/code/descriptions.h"

#include "recorder/code/description_reader.h"
#include "wire/parts.h"

void describer_deinit(struct describer *describer)
{
    buffer_deinit(&describer->name);
    describer_forget(describer);
}

void describer_forget(struct describer *describer)
{
    word_table_deinit(&describer->functions);
    word_table_deinit(&describer->arguments);
    arena_deinit(&describer->argument_names);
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
    struct module_row *row = code_map_module(map, module);
    method->lacks_module |= module && !row;
    return row;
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

// `items` has room for WIRE_MAX_TYPE_ARGUMENTS.
static struct type_arguments read_arguments(struct describer *describer,
                                            struct description_reader *reader, const char **items)
{
    size_t count = min_u64(cursor_u8(&reader->in), WIRE_MAX_TYPE_ARGUMENTS);
    for (size_t i = 0; i < count; i++) {
        struct description_reader start = *reader;
        uint64_t key =
            hash_types(reader->form, reader->map, &reader->in, 1, &(struct described_method){0});
        items[i] = (const char *)word_table_get(&describer->arguments, key);
        if (!items[i]) {
            struct buffer name AUTO_BUFFER = {0};
            read_described_type(&start, 1, &name);
            items[i] = (const char *)arena_copy(&describer->argument_names, buffer_span(&name));
            word_table_put(&describer->arguments, key, (uintptr_t)items[i]);
        }
    }
    return (struct type_arguments){items, count};
}

// Leaves `qualified` empty if it would be the same.
static void name_defined_method(struct describer *describer, struct code_map *map, struct cursor in,
                                const struct described_method *method, struct buffer *qualified)
{
    if (!method->row || !method->row->binary) {
        buffer_printf(&describer->name, "%s!0x%08x",
                      method->row ? describer->profile->modules[method->row->module].name : "?",
                      method->token);
        return;
    }
    const char *items[4][WIRE_MAX_TYPE_ARGUMENTS];
    struct description_reader plain = {map, in, NAME_SHORT},
                              full = {map, in, NAME_FULL, describer->profile};
    struct type_arguments of_class = read_arguments(describer, &plain, items[0]);
    struct type_arguments of_method = read_arguments(describer, &plain, items[1]);
    struct type_arguments full_class = read_arguments(describer, &full, items[2]);
    struct type_arguments full_method = read_arguments(describer, &full, items[3]);
    const struct managed_image *image = method->row->binary->managed;
    managed_image_method_name(image, method->token, of_class, of_method, &describer->name);
    if (name_arguments_differ(of_class, full_class, true) ||
        name_arguments_differ(of_method, full_method, false))
        managed_image_method_name(image, method->token, full_class, full_method, qualified);
}

static uint32_t dynamic_module(struct describer *describer)
{
    if (!describer->dynamic_module)
        describer->dynamic_module =
            profile_add_module(describer->profile, &(struct profile_module){"[dynamic]"});
    return describer->dynamic_module;
}

static uint32_t named_function(struct describer *describer, const struct described_method *method,
                               const struct buffer *qualified)
{
    uint32_t module = method->row ? method->row->module : dynamic_module(describer);
    return profile_function(describer->profile,
                            &(struct profile_function){buffer_text(&describer->name), module,
                                                       method->token, qualified->data});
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
    method.form = cursor_u8(in);
    key += method.form == FORM_THUNK;
    method.function = (uint32_t)word_table_get(&describer->functions, key);
    if (!method.function) {
        struct buffer qualified AUTO_BUFFER = {0};
        name_defined_method(describer, map, arguments, &method, &qualified);
        if (method.form == FORM_THUNK) {
            buffer_string(&describer->name, ASYNC_THUNK_SUFFIX);
            if (qualified.size)
                buffer_string(&qualified, ASYNC_THUNK_SUFFIX);
        }
        method.function = named_function(describer, &method, &qualified);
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
    struct described_method method = {.is_dynamic = true, .module = cursor_u64(&in)};
    struct module_row *row = involve_module(&method, map, method.module);
    method.row = tag == DESCRIBED_DYNAMIC ? NULL : row;
    struct buffer qualified AUTO_BUFFER = {0};
    if (name_generated_method(tag, (struct description_reader){map, in, NAME_SHORT}, name))
        name_generated_method(
            tag, (struct description_reader){map, in, NAME_FULL, describer->profile}, &qualified);
    method.function = named_function(describer, &method, &qualified);
    return method;
}

uint32_t managed_frame(struct profile *profile, const struct described_method *method,
                       enum code_kind kind, int32_t il_offset)
{
    if (method->form == FORM_THUNK)
        il_offset = 0; // its IL is not the method's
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
