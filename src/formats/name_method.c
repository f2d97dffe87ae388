#include "formats/metadata_query.h"
#include "formats/method_search.h"
#include "formats/name_writer.h"
#include "formats/overloads.h"
#include "formats/signature.h"

enum {
    METHOD_PRIVATE = 1,
    METHOD_ACCESS_MASK = 7,
    METHOD_SPECIAL_NAME = 0x800,
    PARAM_IN = 1,
    PARAM_OUT = 2,
    MAX_SEARCHED_CLOSURES = 256,
    MAX_COMPARED_OVERLOADS = 64
};

static struct generated_name parse_type(const struct metadata *metadata, uint32_t type)
{
    return generated_name_parse(bare_type_name(metadata, type, NULL));
}

// Takes the next method with this name out of the search, or gives 0.
static uint32_t next_method_named(const struct metadata *metadata, struct method_search *search,
                                  struct span name)
{
    for (uint32_t method; (method = method_search_next(search));) {
        const char *other = metadata_get_string(metadata, method, COLUMN_METHOD_DEF_NAME);
        size_t i = 0;
        while (i < name.size &&
               ((uint8_t)other[i] == name.data[i] || (other[i] == '.' && name.data[i] == '-')))
            i++;
        if (i == name.size && !other[i])
            return method;
    }
    return 0;
}

struct method_pair {
    uint32_t first, second; // 0 when there is none
};

static struct method_pair first_two_named(const struct metadata *metadata, uint32_t type,
                                          struct span name)
{
    struct method_search search = method_search_named(metadata, type, name);
    uint32_t first = next_method_named(metadata, &search, name);
    return (struct method_pair){first, next_method_named(metadata, &search, name)};
}

// `rows` are the method's Param rows that have not been passed yet. `position` counts from 1.
static const char *reference_keyword(const struct metadata *metadata, struct metadata_rows *rows,
                                     uint32_t position)
{
    for (; rows->first < rows->end; rows->first++) {
        uint32_t sequence = metadata_get(metadata, rows->first, COLUMN_PARAM_SEQUENCE);
        if (sequence > position)
            break;
        if (sequence < position)
            continue;
        uint32_t direction =
            metadata_get(metadata, rows->first, COLUMN_PARAM_FLAGS) & (PARAM_IN | PARAM_OUT);
        return direction == PARAM_OUT ? "out " : direction == PARAM_IN ? "in " : "ref ";
    }
    return "ref ";
}

// The compiler hands a local function its captured variables in a struct, by reference.
static bool refers_to_closure(const struct metadata *metadata, struct cursor signature)
{
    if (cursor_peek(&signature) == ELEMENT_GENERIC_INSTANCE)
        cursor_skip(&signature, 1);
    return metadata && cursor_u8(&signature) == ELEMENT_VALUE_TYPE &&
           parse_type(metadata, signature_read_token(&signature)).kind == GENERATED_CLOSURE;
}

static void write_parameters(struct name_writer *writer, struct span bytes,
                             struct metadata_rows params)
{
    struct cursor signature = cursor_of(bytes);
    struct signature_header header = signature_read_header(&signature);
    signature_skip_type(&signature);
    const char *separator = "";
    write_text(writer, "(");
    for (uint32_t i = 1; i <= header.parameter_count && !signature.failed; i++) {
        signature_skip_modifiers(&signature);
        bool is_reference = cursor_peek(&signature) == ELEMENT_BYREF;
        cursor_skip(&signature, is_reference);
        if (is_reference && refers_to_closure(writer->metadata, signature)) {
            signature_skip_type(&signature);
            continue;
        }
        write_text(writer, separator);
        if (is_reference)
            write_text(writer, reference_keyword(writer->metadata, &params, i));
        write_signature_type(writer, &signature);
        separator = ", ";
    }
    if ((header.flags & SIGNATURE_CONVENTION_MASK) == SIGNATURE_VARARG) {
        write_text(writer, separator);
        write_text(writer, "__arglist");
    }
    write_text(writer, ")");
}

static void enter_method(struct name_writer *writer, uint32_t type, uint32_t method,
                         struct type_arguments class_arguments,
                         struct type_arguments method_arguments)
{
    const struct metadata *metadata = writer->metadata;
    struct cursor signature = cursor_of(metadata_method_signature(metadata, method));
    writer->class_scope = generic_scope_of(metadata, type, class_arguments);
    writer->method_scope = cursor_u8(&signature) & SIGNATURE_GENERIC
                               ? generic_scope_of(metadata, method, method_arguments)
                               : (struct generic_scope){0};
}

// What follows a method's own name: its type arguments and its parameters.
static void write_tail(struct name_writer *writer, uint32_t method)
{
    struct argument_list arguments = argument_list_of(&writer->method_scope);
    write_arguments(writer, &arguments, arguments.count);
    if (writer->keeps_type_parameters)
        writer->class_scope.arguments = writer->method_scope.arguments = NO_TYPE_ARGUMENTS;
    write_parameters(writer, metadata_method_signature(writer->metadata, method),
                     metadata_list(writer->metadata, method, COLUMN_METHOD_DEF_PARAM_LIST));
}

static void write_member(struct name_writer *writer, uint32_t type, uint32_t method)
{
    const struct metadata *metadata = writer->metadata;
    uint32_t flags = metadata_get(metadata, method, COLUMN_METHOD_DEF_FLAGS);
    write_text(writer, ".");
    write_member_name(writer, (struct member_name){method_def_name(metadata, method),
                                                   flags & METHOD_SPECIAL_NAME,
                                                   bare_type_name(metadata, type, NULL),
                                                   metadata_method_signature(metadata, method),
                                                   (flags & METHOD_ACCESS_MASK) > METHOD_PRIVATE});
}

void append_short_member(const struct metadata *metadata, uint32_t type, uint32_t method,
                         struct buffer *out)
{
    struct name_writer writer = name_writer_of(metadata, out);
    enter_method(&writer, 0, method, NO_TYPE_ARGUMENTS, NO_TYPE_ARGUMENTS);
    write_member(&writer, type, method);
    write_tail(&writer, method);
}

// With the type arguments and form of `like`.
static void append_tail(const struct name_writer *like, uint32_t type, uint32_t method,
                        struct buffer *out)
{
    struct name_writer writer = name_writer_of(like->metadata, out);
    writer.form = like->form;
    enter_method(&writer, type, method, like->class_scope.arguments, like->method_scope.arguments);
    write_tail(&writer, method);
}

// Whether the type arguments make an overload read the same, as int does for Put(T) and Put(int).
static bool arguments_make_lookalike(const struct name_writer *writer, uint32_t type,
                                     uint32_t method)
{
    const struct metadata *metadata = writer->metadata;
    struct span name = method_def_name(metadata, method);
    struct method_search search = method_search_named(metadata, type, name);
    struct buffer own AUTO_BUFFER = {0}, other AUTO_BUFFER = {0};
    uint32_t row;
    for (int i = 0;
         i < MAX_COMPARED_OVERLOADS && (row = next_method_named(metadata, &search, name)); i++) {
        if (row == method)
            continue;
        if (!own.size)
            append_tail(writer, type, method, &own);
        buffer_truncate(&other, 0);
        append_tail(writer, type, row, &other);
        if (span_equal(buffer_span(&own), buffer_span(&other)))
            return true;
    }
    return false;
}

static bool has_other_local(const struct metadata *metadata, uint32_t type, uint32_t method,
                            const struct generated_name *name)
{
    struct method_search search = method_search_local(metadata, type, name);
    for (uint32_t row; (row = method_search_next(&search));) {
        if (row == method || *metadata_get_string(metadata, row, COLUMN_METHOD_DEF_NAME) != '<')
            continue;
        struct generated_name other = generated_name_parse(method_def_name(metadata, row));
        if (other.kind == GENERATED_LOCAL_FUNCTION && span_equal(other.local, name->local) &&
            span_equal(other.source, name->source) && other.method_ordinal == name->method_ordinal)
            return true;
    }
    return false;
}

// In a closure's type, a local function's name has no ordinal for its method.
static bool has_namesake(const struct metadata *metadata, uint32_t type, uint32_t method,
                         const struct generated_name *name)
{
    struct generated_name short_name = *name;
    short_name.method_ordinal = NO_ORDINAL;
    return has_other_local(metadata, type, method, name) ||
           has_other_local(metadata, type, method, &short_name);
}

// Whether another block of the same method has a local function of this name. The closure types
// of one method are neighbours.
static bool is_repeated(const struct metadata *metadata, uint32_t type, uint32_t source_type,
                        uint32_t method, const struct generated_name *name)
{
    if (has_namesake(metadata, source_type, method, name))
        return true;
    for (uint32_t i = 0; type != source_type && i < MAX_SEARCHED_CLOSURES; i++) {
        struct generated_name closure = parse_type(metadata, type - i);
        if (closure.kind == GENERATED_CLOSURE && closure.method_ordinal == name->method_ordinal &&
            metadata_enclosing_type(metadata, type - i) == source_type) {
            if (has_namesake(metadata, type - i, method, name))
                return true;
        } else if (closure.kind != GENERATED_STATE_MACHINE) {
            break;
        }
    }
    return false;
}

static void write_inner_method(struct name_writer *writer, uint32_t type, uint32_t method,
                               struct generated_name name)
{
    const struct metadata *metadata = writer->metadata;
    uint32_t source_type = type;
    struct generated_name closure = parse_type(metadata, type);
    if (closure.kind == GENERATED_CLOSURE && metadata_enclosing_type(metadata, type))
        source_type = metadata_enclosing_type(metadata, type);
    if (name.method_ordinal == NO_ORDINAL)
        name.method_ordinal = closure.method_ordinal;

    // The closure of a generic method has that method's type parameters after those of its class.
    uint32_t method_arity = 0;
    if (source_type != type)
        bare_type_name(metadata, type, &method_arity);
    struct argument_list arguments = argument_list_of(&writer->class_scope);
    write_type_path(writer, source_type, &arguments, method_arity, true);
    write_text(writer, ".");
    write_member_name(writer,
                      (struct member_name){.name = name.source,
                                           .is_special = true,
                                           .type = bare_type_name(metadata, source_type, NULL)});
    write_arguments(writer, &arguments, method_arity);

    if (name.method_ordinal != NO_ORDINAL &&
        first_two_named(metadata, source_type, name.source).second)
        buffer_printf(writer->out, "#%d", name.method_ordinal);
    write_inner_function(writer, &name);
    if (name.kind == GENERATED_LOCAL_FUNCTION &&
        is_repeated(metadata, type, source_type, method, &name))
        buffer_printf(writer->out, "#%d", name.ordinal + 1);
}

// F# turns a closure, task or sequence into a type such as "total@12", with one method of note.
static bool is_fsharp_body(const struct metadata *metadata, uint32_t type, uint32_t method)
{
    const char *name = metadata_method_name(metadata, method);
    return (!strcmp(name, "Invoke") || !strcmp(name, "MoveNext") ||
            !strcmp(name, "GenerateNext")) &&
           strchr(metadata_type_name(metadata, type).name, '@');
}

static void write_method(struct name_writer *writer, uint32_t type, uint32_t method)
{
    struct generated_name name = generated_name_parse(method_def_name(writer->metadata, method));
    if (name.kind == GENERATED_LAMBDA || name.kind == GENERATED_LOCAL_FUNCTION) {
        write_inner_method(writer, type, method, name);
    } else {
        struct argument_list arguments = argument_list_of(&writer->class_scope);
        write_type_path(writer, type, &arguments, 0, true);
        unsigned overloading = method_overloading(writer->metadata, type, method);
        if (overloading & HAS_LOOKALIKE)
            writer->form = NAME_QUALIFIED;
        writer->keeps_type_parameters =
            (overloading & HAS_OVERLOAD) &&
            (writer->class_scope.arguments.count || writer->method_scope.arguments.count) &&
            arguments_make_lookalike(writer, type, method);
        if (!is_fsharp_body(writer->metadata, type, method))
            write_member(writer, type, method);
    }
    write_tail(writer, method);
}

static bool starts_machine(const struct metadata *metadata, uint32_t method, struct span ending)
{
    struct metadata_rows rows = metadata_find(metadata, COLUMN_CUSTOM_ATTRIBUTE_PARENT, method);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (span_equal(machine_ending_in_attribute(metadata, row), ending))
            return true;
    return false;
}

// The method of `outer` whose body the compiler moved into `machine`, or 0.
static uint32_t find_kickoff(const struct metadata *metadata, uint32_t outer, uint32_t machine,
                             struct span name)
{
    struct span ending = machine_ending(span_of_string(metadata_type_name(metadata, machine).name));
    struct method_search search = method_search_kickoff(metadata, outer, name, ending);
    for (uint32_t method; (method = next_method_named(metadata, &search, name));)
        if (starts_machine(metadata, method, ending))
            return method;
    struct method_pair found = first_two_named(metadata, outer, name);
    return found.second ? 0 : found.first;
}

// A state machine has the type parameters of its method's class, and then the method's own.
static void write_kickoff(struct name_writer *writer, uint32_t type, uint32_t method,
                          struct type_arguments arguments)
{
    struct generic_scope scope = generic_scope_of(writer->metadata, type, arguments);
    size_t split = min_u64(argument_list_of(&scope).count, arguments.count);
    struct type_arguments own = {split < arguments.count ? arguments.items + split : NULL,
                                 arguments.count - split};
    enter_method(writer, type, method, (struct type_arguments){arguments.items, split}, own);
    write_method(writer, type, method);
}

void name_method(const struct metadata *metadata, uint32_t method,
                 struct type_arguments class_arguments, struct type_arguments method_arguments,
                 struct buffer *out)
{
    if (token_table(method) != TABLE_METHOD_DEF || !metadata_has(metadata, method)) {
        buffer_printf(out, "%.256s!0x%08x", metadata_get_string(metadata, 1, COLUMN_ASSEMBLY_NAME),
                      method);
        return;
    }
    for (size_t i = 0; i < class_arguments.count; i++)
        if (argument_is_shared(class_arguments.items[i]))
            class_arguments = NO_TYPE_ARGUMENTS;

    struct name_writer writer = name_writer_of(metadata, out);
    uint32_t type = metadata_declaring_type(metadata, method);
    struct generated_name generated = parse_type(metadata, type);
    if (generated.kind == GENERATED_STATE_MACHINE) {
        uint32_t outer = metadata_enclosing_type(metadata, type);
        uint32_t kickoff = find_kickoff(metadata, outer, type, generated.source);
        if (kickoff) {
            write_kickoff(&writer, outer, kickoff, class_arguments);
            if (strcmp(metadata_method_name(metadata, method), "MoveNext") != 0) {
                writer.form = NAME_SHORT;
                writer.keeps_type_parameters = false;
                enter_method(&writer, type, method, class_arguments, method_arguments);
                write_member(&writer, type, method);
                write_tail(&writer, method);
            }
            return;
        }
    }
    enter_method(&writer, type, method, class_arguments, method_arguments);
    write_method(&writer, type, method);
}

bool name_arguments_differ(struct type_arguments plain, struct type_arguments full, bool of_class)
{
    bool differ = false;
    for (size_t i = 0; i < plain.count; i++) {
        if (!argument_is_shared(plain.items[i]))
            differ |= strcmp(plain.items[i], full.items[i]) != 0;
        else if (of_class)
            return false;
    }
    return differ;
}

void name_parameters(struct span signature, struct signature_classes classes, struct buffer *out)
{
    struct name_writer writer = name_writer_of(NULL, out);
    writer.classes = classes;
    writer.form = classes.form;
    writer.class_scope.arguments = classes.class_arguments;
    writer.method_scope.arguments = classes.method_arguments;
    write_parameters(&writer, signature, (struct metadata_rows){0});
}

void name_overload(const struct metadata *metadata, uint32_t method, struct buffer *out)
{
    struct name_writer writer = name_writer_of(metadata, out);
    writer.form = NAME_QUALIFIED;
    struct span bytes = metadata_method_signature(metadata, method);
    struct cursor signature = cursor_of(bytes);
    buffer_printf(out, "%u ", signature_read_header(&signature).generic_count);
    write_signature_type(&writer, &signature);
    write_parameters(&writer, bytes, (struct metadata_rows){0});
}
