// From the names in the runtime's events to those that C# would write.
#pragma once

#include "formats/names.h"

enum {
    MAX_EVENT_TYPE_ARGUMENTS = 32
};

// The type arguments of a name such as "List`1[System.Int32]", each as in "int".
struct event_type_arguments {
    char *items[MAX_EVENT_TYPE_ARGUMENTS];
    size_t count;
    bool is_shared; // one of them stands for every reference type
};

// The result borrows from `arguments`.
struct type_arguments event_type_arguments_init(struct event_type_arguments *arguments,
                                                const char *type, enum name_form form);
void event_type_arguments_deinit(struct event_type_arguments *arguments);

// Appends "List<int>" or "byte[]", as name_type does.
void event_type_name(const char *type, enum name_form form, struct buffer *out);
// The same, but the type itself always has its namespace.
void event_exception_name(const char *type, enum name_form form, struct buffer *out);

// Appends "Shop.Cart.Total(List<Item>)". `signature` is as in "instance void  (int32,bool)".
// Events do not name type parameters, so those are written as T, or T1, T2 and so on.
void event_method_name(const char *type, const char *method, const char *signature,
                       enum name_form form, struct buffer *out);
