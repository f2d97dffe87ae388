// Names the methods that are made at run time, and so have no metadata in a file.
#include "base/text.h"
#include "recorder/code/description_reader.h"
#include "wire/parts.h"

static struct signature_class read_signature_class(struct description_reader *reader)
{
    struct signature_class found = {cursor_u64(&reader->in)};
    struct span description = wire_part(&reader->in);
    struct cursor type = cursor_of(description);
    struct buffer name = {0};
    uint8_t tag = cursor_u8(&type);
    if (tag != DESCRIBED_NOTHING)
        describe_type_name(reader->profile, reader->map, description, reader->form, &name);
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

static void read_signature(struct description_reader *reader, struct type_arguments of_class,
                           struct type_arguments of_method, struct buffer *name)
{
    struct span signature = wire_part(&reader->in);
    // A signature's class comes with the module that refers to it, which may not be its own.
    if (reader->form == NAME_FULL)
        reader->form = NAME_QUALIFIED;
    AUTO_ARRAY struct signature_class *classes = NULL;
    while (cursor_remaining(&reader->in))
        arrput(classes, read_signature_class(reader));
    reader->met_class |= classes != NULL;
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

static void name_dynamic_method(struct description_reader *reader, struct buffer *name)
{
    read_own_name(&reader->in, name);
    read_signature(reader, NO_TYPE_ARGUMENTS, NO_TYPE_ARGUMENTS, name);
}

// As in name_method, a shared argument reads as its parameter, and so do all those of its class.
static void read_generics(struct description_reader *reader, bool is_class,
                          struct type_names *names)
{
    read_described_types(reader, 0, names);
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

static void name_emitted_method(struct description_reader *reader, struct buffer *name)
{
    struct buffer path AUTO_BUFFER = {0}, own AUTO_BUFFER = {0};
    text_append_utf16(&path, wire_part(&reader->in));
    read_own_name(&reader->in, &own);
    bool is_special = cursor_u8(&reader->in);
    struct type_names of_class CLEANUP(type_names_deinit), of_method CLEANUP(type_names_deinit);
    read_generics(reader, true, &of_class);
    read_generics(reader, false, &of_method);
    struct span type = append_emitted_type(buffer_text(&path), &of_class, NAME_QUALIFIED, name);
    buffer_string(name, path.size ? "." : "");
    name_member(buffer_text(&own), is_special, type, name);
    append_type_arguments(of_method.items, of_method.count, name);
    read_signature(reader, as_arguments(&of_class), as_arguments(&of_method), name);
}

bool name_generated_method(uint8_t tag, struct description_reader reader, struct buffer *name)
{
    if (tag == DESCRIBED_EMITTED)
        name_emitted_method(&reader, name);
    else
        name_dynamic_method(&reader, name);
    return reader.met_class;
}
