#include "profile/nettrace/event_names.h"

#include "base/cursor.h"
#include "base/text.h"
#include "formats/generated_name.h"

enum {
    MAX_DEPTH = 16
};

// "Outer`1+Inner[System.Int32][]" or "Inner<int32>[]"
struct type_text {
    struct span path, arguments, suffix;
    bool is_outer; // of a generated type, whose last arguments are those of a method
};

struct writer {
    struct buffer *out;
    enum name_form form;
    const struct event_type_arguments *class_arguments; // what !0 and !1 stand for
    int depth;
};

static void write_type(struct writer *writer, struct span text, bool is_qualified);

static bool is_one_of(int letter, const char *letters)
{
    return letter > 0 && strchr(letters, letter);
}

static bool accept(struct cursor *in, const char *word)
{
    return cursor_accept(in, span_of_string(word));
}

// Consumes text up to the first of `stops` that is outside all brackets.
static struct span take_until(struct cursor *in, const char *stops)
{
    struct cursor ahead = *in;
    size_t depth = 0;
    for (int letter; (letter = cursor_peek(&ahead)) >= 0; cursor_skip(&ahead, 1)) {
        if (!depth && is_one_of(letter, stops))
            break;
        depth += is_one_of(letter, "<[(");
        depth -= depth && is_one_of(letter, ">])");
    }
    return cursor_bytes(in, ahead.position - in->position);
}

static struct span take_item(struct cursor *list, const char *separator)
{
    struct span item = take_until(list, separator);
    accept(list, separator);
    return item;
}

static struct type_text split_type(struct span text)
{
    struct cursor in = cursor_of(text);
    // An angle bracket that starts a name belongs to a name that the compiler made up.
    for (;;) {
        size_t start = in.position;
        take_until(&in, "<[*&");
        if (cursor_peek(&in) != '<' || (start && in.position == start) ||
            (in.position && !is_one_of(text.data[in.position - 1], ".+")))
            break;
        cursor_skip(&in, 1);
        take_item(&in, ">");
    }
    struct type_text type = {span_of(text.data, in.position)};
    struct cursor ahead = in;
    if (accept(&in, "<")) {
        type.arguments = take_item(&in, ">");
    } else if (accept(&ahead, "[") && !is_one_of(cursor_peek(&ahead), "],*.0123456789")) {
        type.arguments = take_item(&ahead, "]");
        in = ahead;
    }
    type.suffix = cursor_rest(&in);
    return type;
}

static const char *keyword_for(struct span name)
{
    static const char *const keywords[][3] = {{"void", "void", "System.Void"},
                                              {"bool", "bool", "System.Boolean"},
                                              {"char", "wchar", "System.Char"},
                                              {"sbyte", "int8", "System.SByte"},
                                              {"byte", "unsigned int8", "System.Byte"},
                                              {"short", "int16", "System.Int16"},
                                              {"ushort", "unsigned int16", "System.UInt16"},
                                              {"int", "int32", "System.Int32"},
                                              {"uint", "unsigned int32", "System.UInt32"},
                                              {"long", "int64", "System.Int64"},
                                              {"ulong", "unsigned int64", "System.UInt64"},
                                              {"float", "float32", "System.Single"},
                                              {"double", "float64", "System.Double"},
                                              {"nint", "int", "System.IntPtr"},
                                              {"nuint", "unsigned int", "System.UIntPtr"},
                                              {"string", "string", "System.String"},
                                              {"object", "object", "System.Object"},
                                              {"decimal", "decimal", "System.Decimal"}};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (span_equal(name, span_of_string(keywords[i][1])) ||
            span_equal(name, span_of_string(keywords[i][2])))
            return keywords[i][0];
    return NULL;
}

static void write_span(struct writer *writer, struct span text)
{
    size_t room = NAME_SIZE_LIMIT - min_u64(writer->out->size, NAME_SIZE_LIMIT);
    buffer_append(writer->out, text.data, min_u64(text.size, room));
}

static void write_text(struct writer *writer, const char *text)
{
    write_span(writer, span_of_string(text));
}

static unsigned take_number(struct cursor *in)
{
    unsigned number = 0;
    while (is_one_of(cursor_peek(in), "0123456789"))
        number = number % 1000 * 10 + cursor_u8(in) - '0';
    return number;
}

static void write_parameter_name(struct writer *writer, unsigned index, bool is_only)
{
    if (writer->out->size < NAME_SIZE_LIMIT)
        buffer_printf(writer->out, is_only ? "T" : "T%u", index + 1);
}

static bool is_shared(struct span arguments)
{
    AUTO_FREE char *text =
        xasprintf("%.*s", (int)arguments.size, arguments.data ? (const char *)arguments.data : "");
    return strstr(text, NAME_CANON) != NULL;
}

static struct span without_namespace(struct span name)
{
    struct span last = name;
    for (struct cursor in = cursor_of(name); cursor_remaining(&in);)
        last = take_item(&in, ".");
    return last;
}

struct argument_list {
    struct cursor rest;
    unsigned written;
    bool is_hidden; // shared code serves every reference type, so its arguments would mislead
};

static void write_arguments(struct writer *writer, struct argument_list *list, unsigned most)
{
    unsigned count = 0;
    for (; count < most && cursor_remaining(&list->rest); count++, list->written++) {
        write_text(writer, count ? ", " : "<");
        struct span argument = take_item(&list->rest, ",");
        if (list->is_hidden)
            write_parameter_name(writer, list->written,
                                 !list->written && !cursor_remaining(&list->rest));
        else
            write_type(writer, argument, false);
    }
    write_text(writer, count ? ">" : "");
}

// Each of the nested types takes as many arguments as its `N says, and the last takes the rest.
// Returns those that an outer type leaves.
static struct argument_list write_path(struct writer *writer, struct type_text type,
                                       bool is_qualified)
{
    struct argument_list arguments = {cursor_of(type.arguments),
                                      .is_hidden = is_qualified && is_shared(type.arguments)};
    struct span outer = {0};
    for (struct cursor path = cursor_of(type.path); cursor_remaining(&path);) {
        struct cursor part = cursor_of(take_item(&path, "+"));
        struct span name = take_item(&part, "`"), own = without_namespace(name);
        if (cursor_remaining(&path) && generated_name_parse(own).kind == GENERATED_CLOSURE)
            continue;
        if (is_qualified || writer->form != NAME_SHORT)
            write_span(writer, span_of(name.data, (size_t)(own.data - name.data)));
        struct buffer source AUTO_BUFFER = {0};
        name_type_part(own, outer, &source);
        write_span(writer, buffer_span(&source));
        outer = own;
        bool takes_rest = !cursor_remaining(&path) && !type.is_outer;
        write_arguments(writer, &arguments, takes_rest ? UINT32_MAX : take_number(&part));
        write_text(writer, cursor_remaining(&path) ? "." : "");
    }
    return arguments;
}

static void write_variable(struct writer *writer, struct cursor name)
{
    bool of_method = accept(&name, "!");
    unsigned index = take_number(&name);
    const struct event_type_arguments *known = of_method ? NULL : writer->class_arguments;
    if (!known || index >= known->count || known->is_shared)
        write_parameter_name(writer, index, !index && (!known || known->count < 2));
    else
        write_text(writer, known->items[index]);
}

// Events give an array's brackets after those of its element.
static void write_suffix(struct writer *writer, struct span suffix)
{
    struct cursor in = cursor_of(suffix);
    while (cursor_remaining(&in) && writer->out->size + suffix.size < NAME_SIZE_LIMIT) {
        write_span(writer, take_until(&in, "["));
        struct buffer brackets AUTO_BUFFER = {0};
        // A signature has bounds, as in "[0...,0...]".
        for (uint8_t letter = 0; letter != ']' && cursor_remaining(&in);)
            if (is_one_of(letter = cursor_u8(&in), "[,*]"))
                buffer_u8(&brackets, letter);
        if (brackets.size)
            name_array_of(buffer_span(&brackets), writer->out);
    }
}

static void write_type(struct writer *writer, struct span text, bool is_qualified)
{
    if (writer->out->size >= NAME_SIZE_LIMIT)
        return;
    struct cursor in = cursor_of(text);
    while (accept(&in, "required_modifier ") || accept(&in, "optional_modifier "))
        take_item(&in, " ");
    if (!accept(&in, "class "))
        accept(&in, "value class ");
    if (writer->depth >= MAX_DEPTH || accept(&in, "fnptr ")) {
        write_text(writer, writer->depth >= MAX_DEPTH ? "..." : "delegate*");
        return;
    }
    struct type_text type = split_type(cursor_rest(&in));
    if (type.suffix.size && type.suffix.data[type.suffix.size - 1] == '&') {
        write_text(writer, "ref ");
        type.suffix.size--;
    }
    const char *keyword = is_qualified ? NULL : keyword_for(type.path);
    struct cursor variable = cursor_of(type.path);
    writer->depth++;
    if (keyword) {
        write_text(writer, keyword);
    } else if (accept(&variable, "!")) {
        write_variable(writer, variable);
    } else if (!is_qualified && span_equal(type.path, span_of_string("System.Nullable`1"))) {
        write_type(writer, type.arguments, false);
        write_text(writer, "?");
    } else {
        write_path(writer, type, is_qualified);
    }
    writer->depth--;
    write_suffix(writer, type.suffix);
}

struct type_arguments event_type_arguments_init(struct event_type_arguments *arguments,
                                                const char *type, enum name_form form)
{
    *arguments = (struct event_type_arguments){0};
    if (!strpbrk(type, "[<"))
        return NO_TYPE_ARGUMENTS;
    struct cursor list = cursor_of(split_type(span_of_string(type)).arguments);
    while (cursor_remaining(&list) && arguments->count < MAX_EVENT_TYPE_ARGUMENTS) {
        struct buffer item AUTO_BUFFER = {0};
        write_type(&(struct writer){&item, form}, take_item(&list, ","), false);
        arguments->items[arguments->count++] = xstrdup(buffer_text(&item));
        arguments->is_shared |= strstr(buffer_text(&item), NAME_CANON) != NULL;
    }
    return (struct type_arguments){(const char *const *)arguments->items, arguments->count};
}

void event_type_arguments_deinit(struct event_type_arguments *arguments)
{
    while (arguments->count)
        free(arguments->items[--arguments->count]);
}

void event_type_name(const char *type, enum name_form form, struct buffer *out)
{
    write_type(&(struct writer){out, form}, span_of_string(type), false);
}

void event_exception_name(const char *type, enum name_form form, struct buffer *out)
{
    write_type(&(struct writer){out, form}, span_of_string(type), true);
}

// Takes a closure or a state machine off the end of the path, and gives its name.
static struct generated_name take_generated_type(struct type_text *type)
{
    struct cursor path = cursor_of(type->path), last = path;
    size_t start = 0;
    while (cursor_remaining(&path)) {
        start = path.position;
        last = cursor_of(take_item(&path, "+"));
    }
    struct generated_name name = generated_name_parse(take_until(&last, "`"));
    if (!start || (name.kind != GENERATED_CLOSURE && name.kind != GENERATED_STATE_MACHINE))
        return (struct generated_name){GENERATED_NONE};
    type->path.size = start - 1;
    type->is_outer = true;
    return name;
}

static void write_member(struct writer *writer, struct type_text type, struct span member)
{
    struct generated_name name = generated_name_parse(member);
    bool is_inner = name.kind == GENERATED_LAMBDA || name.kind == GENERATED_LOCAL_FUNCTION;
    if (is_inner) {
        member = name.source;
        struct type_text outer = type;
        if (take_generated_type(&outer).kind == GENERATED_CLOSURE)
            type = outer;
    }
    struct argument_list arguments = write_path(writer, type, true);
    write_text(writer, type.path.size ? "." : "");
    write_span(writer, type_name_in_source(member));
    if (name.kind == GENERATED_LOCAL_FUNCTION) {
        write_text(writer, ".");
        write_span(writer, name.local);
    }
    write_arguments(writer, &arguments, UINT32_MAX);
    if (name.kind == GENERATED_LAMBDA)
        buffer_printf(writer->out, ".lambda#%d", name.ordinal + 1);
}

void event_method_name(const char *type, const char *method, const char *signature,
                       enum name_form form, struct buffer *out)
{
    struct event_type_arguments arguments CLEANUP(event_type_arguments_deinit);
    event_type_arguments_init(&arguments, type, form);
    struct writer writer = {out, form, &arguments};
    struct type_text owner = split_type(span_of_string(type)), outer = owner;
    struct generated_name machine = take_generated_type(&outer);
    if (machine.kind == GENERATED_STATE_MACHINE && strcmp(method, "MoveNext") == 0) {
        write_member(&writer, outer, machine.source);
        write_text(&writer, "(...)");
        return;
    }
    write_member(&writer, owner, span_of_string(method));
    // Two spaces follow the return type.
    const char *list = strstr(signature, "  (");
    struct cursor rest = cursor_of(span_of_string(list ? list + 3 : ""));
    write_text(&writer, "(");
    for (struct cursor in = cursor_of(take_until(&rest, ")")); cursor_remaining(&in);) {
        write_text(&writer, in.position ? ", " : "");
        write_type(&writer, take_item(&in, ","), false);
    }
    write_text(&writer, ")");
}
