// Signatures of methods and types, ECMA-335 II.23.2.
#pragma once

#include "formats/metadata.h"

enum element_type {
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOLEAN = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_I1 = 0x04,
    ELEMENT_U1 = 0x05,
    ELEMENT_I2 = 0x06,
    ELEMENT_U2 = 0x07,
    ELEMENT_I4 = 0x08,
    ELEMENT_U4 = 0x09,
    ELEMENT_I8 = 0x0a,
    ELEMENT_U8 = 0x0b,
    ELEMENT_R4 = 0x0c,
    ELEMENT_R8 = 0x0d,
    ELEMENT_STRING = 0x0e,
    ELEMENT_POINTER = 0x0f,
    ELEMENT_BYREF = 0x10,
    ELEMENT_VALUE_TYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_VAR = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERIC_INSTANCE = 0x15,
    ELEMENT_TYPED_BYREF = 0x16,
    ELEMENT_I = 0x18,
    ELEMENT_U = 0x19,
    ELEMENT_FUNCTION_POINTER = 0x1b,
    ELEMENT_OBJECT = 0x1c,
    ELEMENT_VECTOR = 0x1d,
    ELEMENT_METHOD_VAR = 0x1e,
    ELEMENT_REQUIRED_MODIFIER = 0x1f,
    ELEMENT_OPTIONAL_MODIFIER = 0x20,
    ELEMENT_INTERNAL = 0x21,          // in the runtime's memory: a pointer to a type follows
    ELEMENT_INTERNAL_MODIFIER = 0x22, // likewise, after a byte
    ELEMENT_NATIVE_VALUE_TYPE = 0x3d, // this and the next two occur in ReadyToRun images
    ELEMENT_CANON = 0x3e,
    ELEMENT_MODULE = 0x3f,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45
};

enum {
    SIGNATURE_CONVENTION_MASK = 0x0f,
    SIGNATURE_VARARG = 0x05,
    SIGNATURE_GENERIC = 0x10,
    SIGNATURE_HAS_THIS = 0x20,
    SIGNATURE_MAX_DEPTH = 64 // of types within types
};

struct signature_header {
    uint8_t flags;
    uint32_t generic_count, parameter_count;
};

// Reads the start of a method's signature. Its return type and parameters follow.
struct signature_header signature_read_header(struct cursor *signature);
// The TypeDef, TypeRef or TypeSpec that follows ELEMENT_CLASS, ELEMENT_VALUE_TYPE or a modifier.
uint32_t signature_read_token(struct cursor *signature);
// What follows the `element` that starts a class or struct: its token, or else its address.
uint64_t signature_read_class(struct cursor *signature, uint8_t element);
// Reads what follows the element type of an ELEMENT_ARRAY, and gives its rank.
uint32_t signature_read_array_shape(struct cursor *signature);
void signature_skip_modifiers(struct cursor *signature);
// Consumes one type, with its modifiers, and gives its bytes. The cursor fails on a bad one.
struct span signature_skip_type(struct cursor *signature);

// Visits each class or struct in a method's parameters. `key` is its token, or else its address.
typedef void signature_class_visitor(void *context, uint64_t key, bool is_address);
void signature_each_class(struct span method, signature_class_visitor *visit, void *context);
