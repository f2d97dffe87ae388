// The last part of a method's name: constructors, accessors, operators and the like.
#include "formats/name_writer.h"
#include "formats/signature.h"

static const struct {
    const char *name, *symbol;
} operators[] = {{"Addition", "+"},       {"Subtraction", "-"},      {"Multiply", "*"},
                 {"Multiplication", "*"}, {"Division", "/"},         {"Modulus", "%"},
                 {"Equality", "=="},      {"Inequality", "!="},      {"LessThan", "<"},
                 {"GreaterThan", ">"},    {"LessThanOrEqual", "<="}, {"GreaterThanOrEqual", ">="},
                 {"BitwiseAnd", "&"},     {"BitwiseOr", "|"},        {"ExclusiveOr", "^"},
                 {"LeftShift", "<<"},     {"RightShift", ">>"},      {"UnsignedRightShift", ">>>"},
                 {"UnaryPlus", "+"},      {"UnaryNegation", "-"},    {"LogicalNot", "!"},
                 {"OnesComplement", "~"}, {"Increment", "++"},       {"Decrement", "--"},
                 {"True", "true"},        {"False", "false"}};

static bool is_text(struct span name, const char *text)
{
    return span_equal(name, span_of_string(text));
}

static bool write_conversion(struct name_writer *writer, struct span name, bool is_checked,
                             struct span signature_bytes)
{
    bool is_implicit = is_text(name, "Implicit");
    if (!is_implicit && !is_text(name, "Explicit"))
        return false;
    write_text(writer, is_implicit ? "implicit operator" : "explicit operator");
    write_text(writer, is_checked ? " checked" : "");
    if (signature_bytes.size) {
        struct cursor signature = cursor_of(signature_bytes);
        signature_read_header(&signature);
        write_text(writer, " ");
        write_signature_type(writer, &signature);
    }
    return true;
}

static bool write_operator(struct name_writer *writer, struct member_name member)
{
    struct cursor text = cursor_of(member.name);
    if (!cursor_accept(&text, span_of_string("op_")))
        return false;
    bool is_checked = cursor_accept(&text, span_of_string("Checked"));
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        struct cursor rest = text;
        if (!cursor_accept(&rest, span_of_string(operators[i].name)))
            continue;
        bool assigns = cursor_accept(&rest, span_of_string("Assignment"));
        if (cursor_remaining(&rest))
            continue;
        write_text(writer, is_checked ? "operator checked " : "operator ");
        write_text(writer, operators[i].symbol);
        write_text(writer, assigns && !strstr(operators[i].name, "crement") ? "=" : "");
        return true;
    }
    return write_conversion(writer, cursor_rest(&text), is_checked, member.signature);
}

static bool write_accessor(struct name_writer *writer, struct span name)
{
    static const char *const accessors[] = {"get", "set", "add", "remove"};
    for (size_t i = 0; i < COUNT_OF(accessors); i++) {
        struct cursor text = cursor_of(name);
        if (cursor_accept(&text, span_of_string(accessors[i])) && cursor_u8(&text) == '_') {
            write_span(writer, cursor_rest(&text));
            write_text(writer, ".");
            write_text(writer, accessors[i]);
            return true;
        }
    }
    return false;
}

// The name of a type holds dashes where that of a method has dots.
static bool is_dot(uint8_t letter, bool is_in_type_name)
{
    return letter == '.' || (letter == '-' && is_in_type_name);
}

// Writes the interface that begins the name of an explicit implementation, and gives the rest.
static struct span write_interface(struct name_writer *writer, struct span name,
                                   bool is_in_type_name)
{
    size_t end = name.size;
    while (end && !is_dot(name.data[end - 1], is_in_type_name))
        end--;
    // F# numbers its inner functions as in "loop@12-3".
    if (end < 2 || end == name.size || memchr(name.data, '@', name.size))
        return name;
    for (size_t word = 0, i = 0; i < end; i++) {
        uint8_t letter = name.data[i];
        bool follows_arguments = i && name.data[i - 1] == '>';
        if (is_dot(letter, is_in_type_name) && i + 1 < end && !follows_arguments &&
            writer->form == NAME_SHORT) {
            word = i + 1;
        } else if (is_dot(letter, is_in_type_name) || strchr("<>,()[]*?", letter)) {
            write_span(writer, span_of(name.data + word, i - word));
            write_span(writer,
                       is_dot(letter, is_in_type_name) ? span_of(".", 1) : span_of(&letter, 1));
            write_text(writer, letter == ',' && name.data[i + 1] != ' ' ? " " : "");
            word = i + 1;
        }
    }
    return span_of(name.data + end, name.size - end);
}

void write_member_name(struct name_writer *writer, struct member_name member)
{
    bool is_static = is_text(member.name, ".cctor") || is_text(member.name, "-cctor");
    if (is_static || is_text(member.name, ".ctor") || is_text(member.name, "-ctor")) {
        struct span type = member.type;
        struct generated_name generated = generated_name_parse(type);
        bool has_source_name = generated.kind == GENERATED_NONE && type.size &&
                               !memchr(type.data, '@', type.size) && type.data[0] != '<';
        write_text(writer, is_static ? "static " : "");
        write_span(writer, generated.kind == GENERATED_RENAMED ? generated.source
                           : has_source_name                   ? type
                                                               : span_of_string("new"));
        return;
    }
    struct generated_name generated = generated_name_parse(member.name);
    if (generated.kind == GENERATED_RENAMED) {
        write_span(writer, generated.source);
        return;
    }
    size_t whole_size = member.name.size;
    if (whole_size && member.name.data[0] != '<' && !member.is_visible)
        member.name = write_interface(writer, member.name, member.is_in_type_name);
    // Compilers do not mark the operators of an explicit implementation as special.
    bool is_special = member.is_special || member.name.size < whole_size;
    if (!is_special || !(write_accessor(writer, member.name) || write_operator(writer, member)))
        write_span(writer, member.name);
}

void name_member(const char *name, bool is_special, struct span type, struct buffer *out)
{
    struct name_writer writer = name_writer_of(NULL, out);
    write_member_name(
        &writer, (struct member_name){span_of_string(name), is_special, type, .is_visible = true});
}

void write_inner_function(struct name_writer *writer, const struct generated_name *name)
{
    write_text(writer, ".");
    if (name->kind == GENERATED_LAMBDA)
        buffer_printf(writer->out, "lambda#%d", name->ordinal + 1);
    else
        write_span(writer, name->local);
}
