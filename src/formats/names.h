// Names of methods and types as C# would write them. docs/names.md has the rules.
// Each function appends to `out`, and gives some name however damaged the metadata is.
#pragma once

#include "base/buffer.h"
#include "formats/metadata.h"

// What the runtime calls the stand-in for every reference type in shared generic code.
#define NAME_CANON "__Canon"

enum {
    NAME_SIZE_LIMIT = 16384 // the rest of a longer name is dropped
};

// Whether types in arguments and parameters have their namespace. Keywords stay either way.
enum name_form {
    NAME_SHORT,
    NAME_QUALIFIED,
    NAME_FULL // with its assembly too, where that is known; to be shown through formats/namesakes.h
};

// What is around an assembly's name in that form.
#define NAME_ASSEMBLY_START "\x1f"
#define NAME_ASSEMBLY_END "::"

// Type arguments, each as name_type writes it. A nested type's begin with those of its outer types.
// An item that is NULL or contains NAME_CANON is shared, and so is everything when `count` is 0.
struct type_arguments {
    const char *const *items;
    size_t count;
};

#define NO_TYPE_ARGUMENTS ((struct type_arguments){0})

// A MethodDef: "Shop.Cart.Total(List<Item>)", "System.Collections.Generic.List<int>.Add(int)".
// A shared method argument shows as its parameter's name. If any class argument is shared, all do.
// The parameters are qualified where another method of the type would otherwise read the same.
void name_method(const struct metadata *metadata, uint32_t method,
                 struct type_arguments class_arguments, struct type_arguments method_arguments,
                 struct buffer *out);

// Whether name_method may give another name for the `full` form of a class's or method's arguments
// than for their `plain` one.
bool name_arguments_differ(struct type_arguments plain, struct type_arguments full, bool of_class);

// A TypeDef or TypeRef as an argument: "int", "Dictionary<int, Item>.Enumerator".
// A NULL argument is written as NAME_CANON. With no arguments, a TypeDef shows its parameters.
void name_type(const struct metadata *metadata, uint32_t type, struct type_arguments arguments,
               enum name_form form, struct buffer *out);
// The same with its namespace and no keyword: "System.Collections.Generic.List<int>".
void name_qualified_type(const struct metadata *metadata, uint32_t type,
                         struct type_arguments arguments, struct buffer *out);

// What goes before a type of this assembly in the form NAME_FULL.
void name_assembly(const char *assembly, struct buffer *out);
// One of a type's nested names, less its `N suffix. `outer` is the one before it.
void name_type_part(struct span name, struct span outer, struct buffer *out);
// Makes the type that ends `out` the element of an array. As in C#, `brackets` go before any that
// it has: an array of int[,] is int[][,].
void name_array_of(struct span brackets, struct buffer *out);
// The last part of the name of a method that has no metadata, in a type with this bare name.
void name_member(const char *name, bool is_special, struct span type, struct buffer *out);

// A class that a signature without metadata refers to, by a token or by its address.
struct signature_class {
    uint64_t key;
    const char *name;                // as name_type writes it
    const struct metadata *metadata; // if not NULL, `token` there names its instantiations
    uint32_t token;
};

struct signature_classes {
    const struct signature_class *items;
    size_t count;
    enum name_form form;
    struct type_arguments class_arguments, method_arguments; // what its type parameters read as
};

#define NO_SIGNATURE_CLASSES ((struct signature_classes){0})

// "(int, Item)" for the signature of a dynamic method. A class that is not given is written as "?".
void name_parameters(struct span signature, struct signature_classes classes, struct buffer *out);

// The modules that the signatures of a ReadyToRun image refer to by number. Module 0 is their own.
struct signature_modules {
    // Gives the module's name, and its metadata, or NULL when the module is absent.
    const struct metadata *(*find)(void *context, uint32_t module, const char **name);
    // The name of the assembly that defines a TypeRef of metadata that `find` gave.
    const char *(*find_assembly)(void *context, const struct metadata *metadata, uint32_t type);
    void *context;
};

// Consumes one type of such a signature, whose tokens belong to `module`, and writes it as
// name_type does.
void name_signature_type(struct cursor *signature, const struct signature_modules *modules,
                         uint32_t module, enum name_form form, struct buffer *out);
// The parameter list of a MethodDef or MemberRef in a form that is the same in every module that
// refers to the method.
void name_overload(const struct metadata *metadata, uint32_t method, struct buffer *out);
