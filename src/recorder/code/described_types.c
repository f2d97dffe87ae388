// Names the types in the agent's descriptions.
#include "base/text.h"
#include "recorder/code/description_reader.h"
#include "wire/parts.h"

void type_names_deinit(struct type_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
}

void read_described_types(struct description_reader *reader, unsigned depth,
                          struct type_names *names)
{
    size_t count = cursor_u8(&reader->in);
    if (count > COUNT_OF(names->items))
        cursor_fail(&reader->in);
    for (names->count = 0; names->count < count && !reader->in.failed;) {
        struct buffer name = {0};
        read_described_type(reader, depth + 1, &name);
        names->items[names->count++] = name.data;
    }
}

void append_type_arguments(char *const *arguments, size_t count, struct buffer *name)
{
    for (size_t i = 0; i < count; i++)
        buffer_printf(name, "%s%s", i ? ", " : "<", arguments[i]);
    buffer_string(name, count ? ">" : "");
}

struct span append_emitted_type(const char *path, const struct type_names *arguments,
                                enum name_form form, struct buffer *name)
{
    for (size_t used = 0;; path++) {
        const char *own = path, *bare_end = path + strcspn(path, "`+");
        for (const char *letter = path; letter < bare_end; letter++)
            own = *letter == '.' ? letter + 1 : own;
        const char *start = form == NAME_SHORT ? own : path;
        buffer_append(name, start, (size_t)(bare_end - start));
        path = bare_end + strcspn(bare_end, "+");
        size_t count = arguments->count - used;
        if (*path)
            count = *bare_end == '`' ? min_u64(count, strtoul(bare_end + 1, NULL, 10)) : 0;
        append_type_arguments(arguments->items + used, count, name);
        used += count;
        if (!*path)
            return span_of(own, (size_t)(bare_end - own));
        buffer_string(name, ".");
    }
}

void read_described_type(struct description_reader *reader, unsigned depth, struct buffer *name)
{
    struct cursor *in = &reader->in;
    uint8_t tag = depth <= WIRE_MAX_TYPE_DEPTH + 1 ? cursor_u8(in) : DESCRIBED_NOTHING;
    reader->met_class = true;
    if (tag == DESCRIBED_ARRAY) {
        uint8_t rank = cursor_u8(in);
        read_described_type(reader, depth + 1, name);
        AUTO_FREE char *brackets =
            xasprintf("[%.*s]", rank ? rank - 1 : 0, ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,");
        name_array_of(span_of_string(brackets), name);
    } else if (tag == DESCRIBED_CLASS) {
        const struct module_row *row = code_map_module(reader->map, cursor_u64(in));
        uint32_t token = cursor_u32(in);
        struct type_names arguments CLEANUP(type_names_deinit);
        read_described_types(reader, depth, &arguments);
        if (row && row->binary)
            name_type(managed_image_metadata(row->binary->managed), token, as_arguments(&arguments),
                      reader->form, name);
        else
            buffer_string(name, "?");
    } else if (tag == DESCRIBED_NAME) {
        const struct module_row *row = code_map_module(reader->map, cursor_u64(in));
        if (row && reader->form == NAME_FULL)
            name_assembly(reader->profile->modules[row->module].name, name);
        struct buffer path AUTO_BUFFER = {0};
        text_append_utf16(&path, wire_part(in));
        struct type_names arguments CLEANUP(type_names_deinit);
        read_described_types(reader, depth, &arguments);
        append_emitted_type(buffer_text(&path), &arguments, reader->form, name);
    } else {
        buffer_string(name, NAME_CANON);
    }
    if (!name->size)
        buffer_string(name, "?");
}

void describe_type_name(const struct profile *profile, struct code_map *map,
                        struct span description, enum name_form form, struct buffer *name)
{
    read_described_type(&(struct description_reader){map, cursor_of(description), form, profile}, 0,
                        name);
}
