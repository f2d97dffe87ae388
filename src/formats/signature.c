#include "formats/signature.h"

struct signature_header signature_read_header(struct cursor *signature)
{
    struct signature_header header = {.flags = cursor_u8(signature)};
    if (header.flags & SIGNATURE_GENERIC)
        header.generic_count = cursor_compressed(signature);
    header.parameter_count = cursor_compressed(signature);
    return header;
}

uint32_t signature_read_token(struct cursor *signature)
{
    static const uint8_t tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC, TABLE_MODULE};
    uint32_t coded = cursor_compressed(signature);
    return token_of(tables[coded & 3], coded >> 2);
}

uint64_t signature_read_class(struct cursor *signature, uint8_t element)
{
    return element == ELEMENT_INTERNAL ? cursor_u64(signature) : signature_read_token(signature);
}

uint32_t signature_read_array_shape(struct cursor *signature)
{
    uint32_t rank = cursor_compressed(signature);
    for (int list = 0; rank && list < 2; list++) // sizes, then lower bounds
        for (uint32_t count = cursor_compressed(signature); count && !signature->failed; count--)
            cursor_compressed(signature);
    return rank;
}

void signature_skip_modifiers(struct cursor *signature)
{
    for (;;) {
        int element = cursor_peek(signature);
        if (element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER) {
            cursor_skip(signature, 1);
            cursor_compressed(signature);
        } else if (element == ELEMENT_INTERNAL_MODIFIER) {
            cursor_skip(signature, 2 + sizeof(uint64_t));
        } else if (element == ELEMENT_PINNED || element == ELEMENT_SENTINEL) {
            cursor_skip(signature, 1);
        } else {
            return;
        }
    }
}

struct class_visit {
    signature_class_visitor *visit; // may be NULL
    void *context;
};

static void skip_class(struct cursor *signature, uint8_t element, struct class_visit classes)
{
    uint64_t key = signature_read_class(signature, element);
    if (classes.visit && !signature->failed)
        classes.visit(classes.context, key, element == ELEMENT_INTERNAL);
}

static void skip_types(struct cursor *signature, uint32_t count, int depth,
                       struct class_visit classes)
{
    if (depth > SIGNATURE_MAX_DEPTH)
        cursor_fail(signature);
    for (; count && !signature->failed; count--) {
        signature_skip_modifiers(signature);
        uint8_t element = cursor_u8(signature);
        switch (element) {
        case ELEMENT_MODULE:
            cursor_compressed(signature);
            __attribute__((fallthrough));
        case ELEMENT_POINTER:
        case ELEMENT_BYREF:
        case ELEMENT_VECTOR:
        case ELEMENT_NATIVE_VALUE_TYPE:
            skip_types(signature, 1, depth + 1, classes);
            break;
        case ELEMENT_VALUE_TYPE:
        case ELEMENT_CLASS:
        case ELEMENT_INTERNAL:
            skip_class(signature, element, classes);
            break;
        case ELEMENT_VAR:
        case ELEMENT_METHOD_VAR:
            cursor_compressed(signature);
            break;
        case ELEMENT_ARRAY:
            skip_types(signature, 1, depth + 1, classes);
            signature_read_array_shape(signature);
            break;
        case ELEMENT_GENERIC_INSTANCE:
            skip_types(signature, 1, depth + 1, classes);
            skip_types(signature, cursor_compressed(signature), depth + 1, classes);
            break;
        case ELEMENT_FUNCTION_POINTER:
            skip_types(signature, signature_read_header(signature).parameter_count + 1, depth + 1,
                       classes);
            break;
        default:
            if (!element || (element > ELEMENT_OBJECT && element != ELEMENT_CANON))
                cursor_fail(signature);
        }
    }
}

struct span signature_skip_type(struct cursor *signature)
{
    struct cursor start = *signature;
    skip_types(signature, 1, 0, (struct class_visit){0});
    return signature->failed ? (struct span){0}
                             : cursor_bytes(&start, signature->position - start.position);
}

void signature_each_class(struct span method, signature_class_visitor *visit, void *context)
{
    struct cursor signature = cursor_of(method);
    uint32_t count = signature_read_header(&signature).parameter_count;
    signature_skip_type(&signature); // the result
    skip_types(&signature, count, 0, (struct class_visit){visit, context});
}
