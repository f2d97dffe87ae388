// What the files behind formats/names.h share.
#pragma once

#include "formats/generated_name.h"
#include "formats/names.h"

enum {
    MAX_TYPE_NESTING = 32
};

struct generic_scope {
    struct type_arguments arguments;
    struct metadata_rows parameters; // GenericParam rows, which name the shared arguments
};

struct name_writer {
    const struct metadata *metadata; // NULL when tokens cannot be named
    const char *absent_module;       // then, whose tokens they are, if that is known
    const struct signature_modules *modules;
    struct signature_classes classes; // when there are any, they name all
    struct generic_scope class_scope, method_scope;
    enum name_form form;
    bool keeps_type_parameters; // in a method's parameters, although their arguments are known
    struct buffer *out;
    size_t limit; // of out->size
    int depth;
};

// Type arguments that are written one after another: from a signature, or else from a scope.
struct argument_list {
    struct cursor *signature;
    const struct generic_scope *scope;
    uint32_t next, count;
};

struct name_writer name_writer_of(const struct metadata *metadata, struct buffer *out);
// Of a TypeDef or MethodDef.
struct generic_scope generic_scope_of(const struct metadata *metadata, uint32_t owner,
                                      struct type_arguments arguments);
struct argument_list argument_list_of(const struct generic_scope *scope);
bool argument_is_shared(const char *argument);

void write_span(struct name_writer *writer, struct span text);
void write_text(struct name_writer *writer, const char *text);
// "<int, string>" for the next `count` arguments, or as many as are left.
void write_arguments(struct name_writer *writer, struct argument_list *arguments, uint32_t count);

static inline struct span method_def_name(const struct metadata *metadata, uint32_t method)
{
    const char *name = metadata_get_string(metadata, method, COLUMN_METHOD_DEF_NAME);
    return span_of(name, strnlen(name, NAME_SIZE_LIMIT));
}

// The name of a TypeDef or TypeRef less its `N suffix. `arity` may be NULL.
struct span bare_type_name(const struct metadata *metadata, uint32_t type, uint32_t *arity);
// Likewise, and less what the compiler adds to a `file` type.
struct span source_type_name(const struct metadata *metadata, uint32_t type, uint32_t *arity);
// A type with the types around it. Each takes its own arguments, and `leave` are left over.
void write_type_path(struct name_writer *writer, uint32_t type, struct argument_list *arguments,
                     uint32_t leave, bool is_qualified);
void write_signature_type(struct name_writer *writer, struct cursor *signature);

struct member_name {
    struct span name;
    bool is_special;       // may be an accessor or an operator
    struct span type;      // bare; which gives a constructor its name
    struct span signature; // which gives a conversion its type; may be empty
    bool is_visible;       // outside its type, so its dots do not mark an explicit implementation
    bool is_in_type_name;
};

// What follows the type in a method's short name. It is the same for methods that read alike.
void append_short_member(const struct metadata *metadata, uint32_t type, uint32_t method,
                         struct buffer *out);
// "Total", "Count.get", "operator +", "IDisposable.Dispose".
void write_member_name(struct name_writer *writer, struct member_name member);
// ".lambda#1" or ".Sum", which follow the name of the source method.
void write_inner_function(struct name_writer *writer, const struct generated_name *name);
