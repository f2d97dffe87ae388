#include "formats/metadata_query.h"
#include "formats/method_search.h"
#include "formats/name_writer.h"
#include "formats/signature.h"

enum {
    MAX_ARRAY_RANK = 32,
    MAX_ASSEMBLY_NAME = 256
};

static const struct {
    const char *keyword, *type;
} primitives[] = {[ELEMENT_VOID] = {"void", "Void"},
                  [ELEMENT_BOOLEAN] = {"bool", "Boolean"},
                  [ELEMENT_CHAR] = {"char", "Char"},
                  [ELEMENT_I1] = {"sbyte", "SByte"},
                  [ELEMENT_U1] = {"byte", "Byte"},
                  [ELEMENT_I2] = {"short", "Int16"},
                  [ELEMENT_U2] = {"ushort", "UInt16"},
                  [ELEMENT_I4] = {"int", "Int32"},
                  [ELEMENT_U4] = {"uint", "UInt32"},
                  [ELEMENT_I8] = {"long", "Int64"},
                  [ELEMENT_U8] = {"ulong", "UInt64"},
                  [ELEMENT_R4] = {"float", "Single"},
                  [ELEMENT_R8] = {"double", "Double"},
                  [ELEMENT_STRING] = {"string", "String"},
                  [ELEMENT_TYPED_BYREF] = {"TypedReference", "TypedReference"},
                  [ELEMENT_I] = {"nint", "IntPtr"},
                  [ELEMENT_U] = {"nuint", "UIntPtr"},
                  [ELEMENT_OBJECT] = {"object", "Object"},
                  {"decimal", "Decimal"}}; // has no element type

struct name_writer name_writer_of(const struct metadata *metadata, struct buffer *out)
{
    return (struct name_writer){
        .metadata = metadata, .out = out, .limit = out->size + NAME_SIZE_LIMIT};
}

void write_span(struct name_writer *writer, struct span text)
{
    if (text.size && writer->out->size < writer->limit)
        buffer_append(writer->out, text.data,
                      min_u64(text.size, writer->limit - writer->out->size));
}

void write_text(struct name_writer *writer, const char *text)
{
    write_span(writer, span_of(text, strnlen(text, NAME_SIZE_LIMIT)));
}

bool argument_is_shared(const char *argument)
{
    return !argument || strstr(argument, NAME_CANON);
}

struct generic_scope generic_scope_of(const struct metadata *metadata, uint32_t owner,
                                      struct type_arguments arguments)
{
    return (struct generic_scope){arguments,
                                  metadata_find(metadata, COLUMN_GENERIC_PARAM_OWNER, owner)};
}

struct argument_list argument_list_of(const struct generic_scope *scope)
{
    return (struct argument_list){.scope = scope,
                                  .count = scope->parameters.end - scope->parameters.first};
}

static void write_generic(struct name_writer *writer, const struct generic_scope *scope,
                          uint32_t index, char letter)
{
    bool is_given = index < scope->arguments.count;
    const char *argument = is_given ? scope->arguments.items[index] : NULL;
    if (writer->metadata && index < scope->parameters.end - scope->parameters.first &&
        argument_is_shared(argument))
        write_text(writer, metadata_get_string(writer->metadata, scope->parameters.first + index,
                                               COLUMN_GENERIC_PARAM_NAME));
    else if (is_given)
        write_text(writer, argument ? argument : NAME_CANON);
    else if (writer->out->size < writer->limit)
        buffer_printf(writer->out, "%c%u", letter, index);
}

static void write_next_argument(struct name_writer *writer, struct argument_list *arguments)
{
    uint32_t index = arguments->next++;
    if (!arguments->signature) {
        write_generic(writer, arguments->scope, index, 'T');
        return;
    }
    // In a ReadyToRun signature, arguments do not inherit the module of their generic type.
    struct name_writer inner = *writer;
    if (inner.modules)
        inner.metadata = inner.modules->find(inner.modules->context, 0, &inner.absent_module);
    write_signature_type(&inner, arguments->signature);
    if (arguments->signature->failed)
        arguments->next = arguments->count;
}

void write_arguments(struct name_writer *writer, struct argument_list *arguments, uint32_t count)
{
    uint32_t written = 0;
    for (; written < count && arguments->next < arguments->count; written++) {
        write_text(writer, written ? ", " : "<");
        write_next_argument(writer, arguments);
    }
    if (written)
        write_text(writer, ">");
}

struct span bare_type_name(const struct metadata *metadata, uint32_t type, uint32_t *arity)
{
    const char *name = metadata_type_name(metadata, type).name;
    size_t size = strnlen(name, NAME_SIZE_LIMIT), digits = size;
    while (digits && name[digits - 1] >= '0' && name[digits - 1] <= '9')
        digits--;
    bool has_suffix = digits && digits < size && name[digits - 1] == '`';
    if (arity)
        *arity = has_suffix ? (uint32_t)strtoul(name + digits, NULL, 10) : 0;
    return span_of(name, has_suffix ? digits - 1 : size);
}

struct span source_type_name(const struct metadata *metadata, uint32_t type, uint32_t *arity)
{
    return type_name_in_source(bare_type_name(metadata, type, arity));
}

// A state machine reads as its method.
static void write_own_name(struct name_writer *writer, struct span name, struct span outer)
{
    struct generated_name generated = generated_name_parse(name);
    if (generated.kind != GENERATED_STATE_MACHINE) {
        write_span(writer, generated.kind == GENERATED_RENAMED ? generated.source : name);
        return;
    }
    struct generated_name method = generated_name_parse(generated.source);
    bool is_inner = method.kind == GENERATED_LAMBDA || method.kind == GENERATED_LOCAL_FUNCTION;
    write_member_name(writer,
                      (struct member_name){.name = is_inner ? method.source : generated.source,
                                           .is_special = true,
                                           .type = outer,
                                           .is_in_type_name = true});
    if (is_inner)
        write_inner_function(writer, &method);
}

// Several files may each have their own type of one name. Those are numbered from 1.
static void write_file_type_number(struct name_writer *writer, uint32_t type, struct span name)
{
    const struct metadata *metadata = writer->metadata;
    const char *space = metadata_type_name(metadata, type).space;
    uint32_t arity, other_arity, count = 0, number = 0;
    bare_type_name(metadata, type, &arity);
    struct method_search search = method_search_types(metadata, name);
    for (uint32_t row; (count < 2 || !number) && (row = method_search_next(&search));) {
        uint32_t other = token_of(TABLE_TYPE_DEF, row);
        count += !strcmp(metadata_type_name(metadata, other).space, space) &&
                 span_equal(source_type_name(metadata, other, &other_arity), name) &&
                 other_arity == arity && !metadata_enclosing_type(metadata, other);
        number = other == type ? count : number;
    }
    if (count > 1 && number && writer->out->size < writer->limit)
        buffer_printf(writer->out, "#%u", number);
}

void name_type_part(struct span name, struct span outer, struct buffer *out)
{
    struct name_writer writer = name_writer_of(NULL, out);
    write_own_name(&writer, name, outer);
}

void write_type_path(struct name_writer *writer, uint32_t type, struct argument_list *arguments,
                     uint32_t leave, bool is_qualified)
{
    uint32_t path[MAX_TYPE_NESTING] = {type};
    int depth = 1;
    while (depth < MAX_TYPE_NESTING && (type = metadata_enclosing_type(writer->metadata, type)))
        path[depth++] = type;

    const char *space = metadata_type_name(writer->metadata, path[depth - 1]).space;
    const char *separator = is_qualified && *space ? "." : "";
    write_text(writer, is_qualified ? space : "");
    for (struct span outer = {0}; depth--;) {
        uint32_t arity;
        struct span name = bare_type_name(writer->metadata, path[depth], &arity);
        struct generated_name generated = generated_name_parse(name);
        if (depth && generated.kind == GENERATED_CLOSURE)
            continue;
        write_text(writer, separator);
        write_own_name(writer, name, outer);
        if (generated.kind == GENERATED_RENAMED)
            write_file_type_number(writer, path[depth], generated.source);
        // F# does not always state an arity, so the innermost type takes what remains.
        uint32_t remaining = arguments->count - arguments->next;
        write_arguments(writer, arguments, depth ? arity : remaining - min_u64(leave, remaining));
        separator = ".";
        outer = name;
    }
}

void name_assembly(const char *assembly, struct buffer *out)
{
    if (!*assembly)
        return;
    buffer_string(out, NAME_ASSEMBLY_START);
    buffer_append(out, assembly, strnlen(assembly, MAX_ASSEMBLY_NAME));
    buffer_string(out, NAME_ASSEMBLY_END);
}

static const char *assembly_of(const struct name_writer *writer, uint32_t type)
{
    const struct signature_modules *modules = writer->modules;
    if (token_table(type) == TABLE_TYPE_DEF)
        return metadata_assembly_of(writer->metadata, type);
    return modules ? modules->find_assembly(modules->context, writer->metadata, type) : "";
}

static void write_short_type(struct name_writer *writer, uint32_t type,
                             struct argument_list *arguments)
{
    if (!writer->metadata || !metadata_has(writer->metadata, type) ||
        token_table(type) == TABLE_TYPE_SPEC) {
        if (!writer->metadata && writer->absent_module && writer->out->size < writer->limit)
            buffer_printf(writer->out, "%.256s!0x%08x", writer->absent_module, type);
        else
            write_text(writer, "?");
        write_arguments(writer, arguments, arguments->count);
        return;
    }
    struct metadata_type_name name = metadata_type_name(writer->metadata, type);
    if (!strcmp(name.space, "System")) {
        if (arguments->count == 1 && !strcmp(name.name, "Nullable`1")) {
            write_next_argument(writer, arguments);
            write_text(writer, "?");
            return;
        }
        for (size_t i = 0; !arguments->count && i < COUNT_OF(primitives); i++) {
            if (primitives[i].type && primitives[i].type[0] == name.name[0] &&
                !strcmp(primitives[i].type, name.name)) {
                write_text(writer, primitives[i].keyword);
                return;
            }
        }
    }
    if (writer->form == NAME_FULL && writer->out->size < writer->limit)
        name_assembly(assembly_of(writer, type), writer->out);
    write_type_path(writer, type, arguments, 0, writer->form != NAME_SHORT);
}

static void enter_module(struct name_writer *writer, uint32_t module)
{
    const struct signature_modules *modules = writer->modules;
    writer->metadata =
        modules ? modules->find(modules->context, module, &writer->absent_module) : 0;
}

static void write_class(struct name_writer *writer, uint64_t key, struct argument_list *arguments)
{
    for (size_t i = 0; i < writer->classes.count; i++) {
        const struct signature_class *given = &writer->classes.items[i];
        if (given->key != key)
            continue;
        if (given->metadata && arguments->count) {
            struct name_writer inner = *writer;
            inner.metadata = given->metadata;
            write_short_type(&inner, given->token, arguments);
        } else {
            write_text(writer, given->name);
            write_arguments(writer, arguments, arguments->count);
        }
        return;
    }
    write_short_type(writer, writer->classes.count || key > UINT32_MAX ? 0 : (uint32_t)key,
                     arguments);
}

static void write_generic_instance(struct name_writer *writer, struct cursor *signature)
{
    uint8_t element = cursor_u8(signature);
    uint64_t key = signature_read_class(signature, element);
    struct argument_list arguments = {.signature = signature,
                                      .count = cursor_compressed(signature)};
    write_class(writer, key, &arguments);
}

static void write_function_pointer(struct name_writer *writer, struct cursor *signature)
{
    struct signature_header header = signature_read_header(signature);
    struct cursor result = cursor_of(signature_skip_type(signature));
    write_text(writer,
               header.flags & SIGNATURE_CONVENTION_MASK ? "delegate* unmanaged<" : "delegate*<");
    for (uint32_t i = 0; i < header.parameter_count && !signature->failed; i++) {
        write_signature_type(writer, signature);
        write_text(writer, ", ");
    }
    write_signature_type(writer, &result);
    write_text(writer, ">");
}

void name_array_of(struct span brackets, struct buffer *out)
{
    size_t place = out->size;
    while (place && out->data[place - 1] == ']') {
        size_t inside = place - 1;
        while (inside && (out->data[inside - 1] == ',' || out->data[inside - 1] == '*'))
            inside--;
        if (!inside || out->data[inside - 1] != '[')
            break;
        place = inside - 1;
    }
    size_t moved = out->size - place;
    buffer_extend(out, brackets.size);
    memmove(out->data + place + brackets.size, out->data + place, moved);
    memcpy(out->data + place, brackets.data, brackets.size);
}

static void write_array(struct name_writer *writer, struct cursor *signature, uint8_t element)
{
    write_signature_type(writer, signature);
    uint32_t rank = element == ELEMENT_ARRAY ? signature_read_array_shape(signature) : 0;
    char brackets[MAX_ARRAY_RANK + 1] = "[*";
    size_t size = rank == 1 ? 2 : 1;
    for (uint32_t i = 1; i < min_u64(rank, MAX_ARRAY_RANK); i++)
        brackets[size++] = ',';
    brackets[size++] = ']';
    if (writer->out->size + size <= writer->limit)
        name_array_of(span_of(brackets, size), writer->out);
}

static void write_element(struct name_writer *writer, struct cursor *signature, uint8_t element)
{
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_INTERNAL:
        write_class(writer, signature_read_class(signature, element), &(struct argument_list){0});
        break;
    case ELEMENT_GENERIC_INSTANCE:
        write_generic_instance(writer, signature);
        break;
    case ELEMENT_VAR:
        write_generic(writer, &writer->class_scope, cursor_compressed(signature), 'T');
        break;
    case ELEMENT_METHOD_VAR:
        write_generic(writer, &writer->method_scope, cursor_compressed(signature), 'M');
        break;
    case ELEMENT_BYREF:
    case ELEMENT_NATIVE_VALUE_TYPE:
        write_text(writer, element == ELEMENT_BYREF ? "ref " : "");
        write_signature_type(writer, signature);
        break;
    case ELEMENT_POINTER:
        write_signature_type(writer, signature);
        write_text(writer, "*");
        break;
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        write_array(writer, signature, element);
        break;
    case ELEMENT_FUNCTION_POINTER:
        write_function_pointer(writer, signature);
        break;
    case ELEMENT_MODULE: {
        struct name_writer inner = *writer;
        enter_module(&inner, cursor_compressed(signature));
        write_signature_type(&inner, signature);
        break;
    }
    case ELEMENT_CANON:
        write_text(writer, NAME_CANON);
        break;
    default:
        if (element > ELEMENT_OBJECT || !primitives[element].keyword)
            cursor_fail(signature);
        write_text(writer, signature->failed ? "?" : primitives[element].keyword);
    }
}

void write_signature_type(struct name_writer *writer, struct cursor *signature)
{
    if (++writer->depth > SIGNATURE_MAX_DEPTH || writer->out->size >= writer->limit)
        cursor_fail(signature);
    signature_skip_modifiers(signature);
    write_element(writer, signature, cursor_u8(signature));
    writer->depth--;
}

static void name_any_type(const struct metadata *metadata, uint32_t type,
                          struct type_arguments arguments, enum name_form form, bool has_keywords,
                          struct buffer *out)
{
    struct name_writer writer = name_writer_of(metadata, out);
    writer.form = form;
    struct generic_scope scope = {.arguments = arguments};
    struct argument_list list = {.scope = &scope, .count = (uint32_t)arguments.count};
    if (!arguments.count) {
        scope = generic_scope_of(metadata, type, arguments);
        list = argument_list_of(&scope);
    }
    if (has_keywords)
        write_short_type(&writer, type, &list);
    else
        write_type_path(&writer, type, &list, 0, true);
}

void name_type(const struct metadata *metadata, uint32_t type, struct type_arguments arguments,
               enum name_form form, struct buffer *out)
{
    name_any_type(metadata, type, arguments, form, true, out);
}

void name_qualified_type(const struct metadata *metadata, uint32_t type,
                         struct type_arguments arguments, struct buffer *out)
{
    name_any_type(metadata, type, arguments, NAME_QUALIFIED, false, out);
}

void name_signature_type(struct cursor *signature, const struct signature_modules *modules,
                         uint32_t module, enum name_form form, struct buffer *out)
{
    struct name_writer writer = name_writer_of(NULL, out);
    writer.modules = modules;
    writer.form = form;
    enter_module(&writer, module);
    write_signature_type(&writer, signature);
}
