#include "recorder/code/descriptions.h"

#include "base/text.h"
#include "profile/nettrace/event_names.h"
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

struct reader {
    struct code_map *map;
    struct cursor in;
    enum name_form form;
};

static void read_type(struct reader *reader, unsigned depth, struct buffer *name);

static void read_types(struct reader *reader, unsigned depth, struct type_names *names)
{
    size_t count = cursor_u8(&reader->in);
    if (count > COUNT_OF(names->items))
        cursor_fail(&reader->in);
    for (names->count = 0; names->count < count && !reader->in.failed;) {
        struct buffer name = {0};
        read_type(reader, depth + 1, &name);
        names->items[names->count++] = name.data;
    }
}

static void append_arguments(char *const *arguments, size_t count, struct buffer *name)
{
    for (size_t i = 0; i < count; i++)
        buffer_printf(name, "%s%s", i ? ", " : "<", arguments[i]);
    buffer_string(name, count ? ">" : "");
}

// "Box<int>.Lid" for "Shop.Box`1+Lid". Returns the bare name of the innermost type.
static struct span append_emitted_type(const char *path, const struct type_names *arguments,
                                       enum name_form form, struct buffer *name)
{
    for (size_t used = 0;; path++) {
        const char *own = path, *bare_end = path + strcspn(path, "`+");
        for (const char *letter = path; letter < bare_end; letter++)
            own = *letter == '.' ? letter + 1 : own;
        const char *start = form == NAME_QUALIFIED ? path : own;
        buffer_append(name, start, (size_t)(bare_end - start));
        path = bare_end + strcspn(bare_end, "+");
        size_t count = arguments->count - used;
        if (*path)
            count = *bare_end == '`' ? min_u64(count, strtoul(bare_end + 1, NULL, 10)) : 0;
        append_arguments(arguments->items + used, count, name);
        used += count;
        if (!*path)
            return span_of(own, (size_t)(bare_end - own));
        buffer_string(name, ".");
    }
}

static void read_type(struct reader *reader, unsigned depth, struct buffer *name)
{
    struct cursor *in = &reader->in;
    uint8_t tag = depth <= WIRE_MAX_TYPE_DEPTH + 1 ? cursor_u8(in) : DESCRIBED_NOTHING;
    if (tag == DESCRIBED_ARRAY) {
        uint8_t rank = cursor_u8(in);
        read_type(reader, depth + 1, name);
        AUTO_FREE char *brackets =
            xasprintf("[%.*s]", rank ? rank - 1 : 0, ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,");
        name_array_of(span_of_string(brackets), name);
    } else if (tag == DESCRIBED_CLASS) {
        const struct module_row *row = code_map_module(reader->map, cursor_u64(in));
        uint32_t token = cursor_u32(in);
        struct type_names arguments CLEANUP(type_names_deinit);
        read_types(reader, depth, &arguments);
        if (row && row->binary)
            name_type(managed_image_metadata(row->binary->managed), token, as_arguments(&arguments),
                      reader->form, name);
        else
            buffer_string(name, "?");
    } else if (tag == DESCRIBED_NAME) {
        cursor_u64(in); // the module
        struct buffer path AUTO_BUFFER = {0};
        text_append_utf16(&path, wire_part(in));
        struct type_names arguments CLEANUP(type_names_deinit);
        read_types(reader, depth, &arguments);
        append_emitted_type(buffer_text(&path), &arguments, reader->form, name);
    } else {
        buffer_string(name, NAME_CANON);
    }
    if (!name->size)
        buffer_string(name, "?");
}

void describe_type_name(struct code_map *map, struct span description, enum name_form form,
                        struct buffer *name)
{
    read_type(&(struct reader){map, cursor_of(description), form}, 0, name);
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

static void name_defined_method(const struct profile *profile, struct reader reader,
                                const struct described_method *method, struct buffer *name)
{
    struct type_names of_class CLEANUP(type_names_deinit), of_method CLEANUP(type_names_deinit);
    read_types(&reader, 0, &of_class);
    read_types(&reader, 0, &of_method);
    if (method->row && method->row->binary)
        managed_image_method_name(method->row->binary->managed, method->token,
                                  as_arguments(&of_class), as_arguments(&of_method), name);
    else
        buffer_printf(name, "%s!0x%08x",
                      method->row ? profile->modules[method->row->module].name : "?",
                      method->token);
}

static struct signature_class read_signature_class(struct reader *reader)
{
    struct signature_class found = {cursor_u64(&reader->in)};
    struct span description = wire_part(&reader->in);
    struct cursor type = cursor_of(description);
    struct buffer name = {0};
    uint8_t tag = cursor_u8(&type);
    if (tag != DESCRIBED_NOTHING)
        describe_type_name(reader->map, description, reader->form, &name);
    else
        buffer_string(&name, "?");
    found.name = name.data;
    const struct module_row *row =
        tag == DESCRIBED_CLASS ? code_map_module(reader->map, cursor_u64(&type)) : NULL;
    if (row && row->binary) {
        found.metadata = managed_image_metadata(row->binary->managed);
        found.token = cursor_u32(&type);
    }
    return found;
}

static void read_signature(struct reader *reader, struct type_arguments of_class,
                           struct type_arguments of_method, struct buffer *name)
{
    struct span signature = wire_part(&reader->in);
    AUTO_ARRAY struct signature_class *classes = NULL;
    while (cursor_remaining(&reader->in))
        arrput(classes, read_signature_class(reader));
    name_parameters(
        signature,
        (struct signature_classes){classes, arrlenu(classes), reader->form, of_class, of_method},
        name);
    array_each (each, classes)
        free((char *)each->name);
}

static void read_own_name(struct cursor *in, struct buffer *name)
{
    struct span text = wire_part(in);
    text_append_utf16(name, text);
    if (!text.size)
        buffer_string(name, "<unnamed>");
}

static void name_dynamic_method(struct reader reader, struct buffer *name)
{
    read_own_name(&reader.in, name);
    read_signature(&reader, NO_TYPE_ARGUMENTS, NO_TYPE_ARGUMENTS, name);
}

// As in name_method, a shared argument reads as its parameter, and so do all those of its class.
static void read_generics(struct reader *reader, bool is_class, struct type_names *names)
{
    read_types(reader, 0, names);
    bool hides_all = false;
    for (size_t i = 0; is_class && i < names->count; i++)
        hides_all |= strstr(names->items[i], NAME_CANON) != NULL;
    struct cursor parameters = cursor_of(wire_part(&reader->in));
    for (size_t i = 0; i < COUNT_OF(names->items) && cursor_remaining(&parameters); i++) {
        struct buffer parameter AUTO_BUFFER = {0};
        read_own_name(&parameters, &parameter);
        if (i == names->count)
            names->items[names->count++] = xstrdup(NAME_CANON);
        if (hides_all || strstr(names->items[i], NAME_CANON)) {
            free(names->items[i]);
            names->items[i] = xstrdup(buffer_text(&parameter));
        }
    }
}

static void name_emitted_method(struct reader reader, struct buffer *name)
{
    struct buffer path AUTO_BUFFER = {0}, own AUTO_BUFFER = {0};
    text_append_utf16(&path, wire_part(&reader.in));
    read_own_name(&reader.in, &own);
    bool is_special = cursor_u8(&reader.in);
    struct type_names of_class CLEANUP(type_names_deinit), of_method CLEANUP(type_names_deinit);
    read_generics(&reader, true, &of_class);
    read_generics(&reader, false, &of_method);
    struct span type = append_emitted_type(buffer_text(&path), &of_class, NAME_QUALIFIED, name);
    buffer_string(name, path.size ? "." : "");
    name_member(buffer_text(&own), is_special, type, name);
    append_arguments(of_method.items, of_method.count, name);
    read_signature(&reader, as_arguments(&of_class), as_arguments(&of_method), name);
}

static void name_listed_method(struct reader reader, struct buffer *name)
{
    struct buffer type AUTO_BUFFER = {0}, own AUTO_BUFFER = {0}, signature AUTO_BUFFER = {0};
    text_append_utf16(&type, wire_part(&reader.in));
    read_own_name(&reader.in, &own);
    text_append_utf16(&signature, wire_part(&reader.in));
    event_method_name(buffer_text(&type), buffer_text(&own), buffer_text(&signature), reader.form,
                      name);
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
    method.function = (uint32_t)word_table_get(&describer->functions, key);
    if (!method.function) {
        struct buffer qualified AUTO_BUFFER = {0};
        name_defined_method(describer->profile, (struct reader){map, arguments, NAME_SHORT},
                            &method, &describer->name);
        if (method.is_instantiation)
            name_defined_method(describer->profile, (struct reader){map, arguments, NAME_QUALIFIED},
                                &method, &qualified);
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
    void (*write_name)(struct reader, struct buffer *) =
        tag == DESCRIBED_EMITTED  ? name_emitted_method
        : tag == DESCRIBED_LISTED ? name_listed_method
                                  : name_dynamic_method;
    struct buffer qualified AUTO_BUFFER = {0};
    write_name((struct reader){map, in, NAME_SHORT}, name);
    write_name((struct reader){map, in, NAME_QUALIFIED}, &qualified);
    method.function = named_function(describer, &method, &qualified);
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
