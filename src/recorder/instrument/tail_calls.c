#include "recorder/instrument/tail_calls.h"

#include "formats/metadata_query.h"
#include "formats/signature.h"

enum {
    SIGNATURE_EXPLICIT_THIS = 0x40, // `this` is among the parameters
    // For all the tail calls of a method.
    MAX_SPARE_LOCALS = 1000,
    MAX_SIGNATURE_BYTES = 1 << 20
};

// The calls of a method share these, to keep its frame small.
struct spare_local {
    size_t type_start, type_size; // in the plan's `local_types`
    uint32_t last_call;
    uint16_t number;
};

struct carrier {
    struct plan_builder *plan;
    struct spare_local *spares;
    size_t signature_bytes; // read or written so far

    // The call in hand.
    uint32_t call;
    struct span *class_arguments, *method_arguments;
    uint16_t *locals; // for each thing that it takes from the stack
    struct buffer type;
};

static void carrier_deinit(struct carrier *carrier)
{
    arrfree(carrier->spares);
    arrfree(carrier->class_arguments);
    arrfree(carrier->method_arguments);
    arrfree(carrier->locals);
    buffer_deinit(&carrier->type);
}

static bool has_room(struct carrier *carrier, size_t bytes)
{
    carrier->signature_bytes += bytes;
    return carrier->signature_bytes <= MAX_SIGNATURE_BYTES;
}

static bool refuse_signature(struct carrier *carrier)
{
    return plan_refuse(carrier->plan, has_room(carrier, 0)
                                          ? "the signature of a tail call is damaged"
                                          : "the signatures of its tail calls are too large");
}

static bool take_local(struct carrier *carrier, struct span type)
{
    struct plan_builder *plan = carrier->plan;
    array_each (spare, carrier->spares) {
        if (spare->last_call != carrier->call &&
            span_equal(type,
                       span_of(plan->local_types.data + spare->type_start, spare->type_size))) {
            spare->last_call = carrier->call;
            arrput(carrier->locals, spare->number);
            return true;
        }
    }
    if (arrlen(carrier->spares) == MAX_SPARE_LOCALS)
        return plan_refuse(plan, "its tail calls have too many arguments");
    uint16_t number;
    if (!plan_add_local(plan, type, &number))
        return false;
    struct spare_local spare = {plan->local_types.size - type.size, type.size, carrier->call,
                                number};
    arrput(carrier->spares, spare);
    arrput(carrier->locals, number);
    return true;
}

// A reference or pointer goes in a local that says only which of these it is, which more calls can
// share, and for which the JIT loads no type.
static bool take_local_like(struct carrier *carrier, struct span type)
{
    static const uint8_t object[] = {ELEMENT_OBJECT}, address[] = {ELEMENT_I},
                         byref[] = {ELEMENT_BYREF, ELEMENT_U1};
    struct cursor cursor = cursor_of(type);
    signature_skip_modifiers(&cursor);
    uint8_t element = cursor_u8(&cursor);
    switch (element == ELEMENT_GENERIC_INSTANCE ? cursor_u8(&cursor) : element) {
    case ELEMENT_CLASS:
    case ELEMENT_STRING:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        return take_local(carrier, span_of(object, sizeof object));
    case ELEMENT_POINTER:
    case ELEMENT_FUNCTION_POINTER:
        return take_local(carrier, span_of(address, sizeof address));
    case ELEMENT_BYREF:
        return take_local(carrier, span_of(byref, sizeof byref));
    default:
        return take_local(carrier, type);
    }
}

static bool take_local_of_kind(struct carrier *carrier, uint8_t element)
{
    return take_local_like(carrier, span_of(&element, 1));
}

// Copies one type, which is known to be sound, as the caller must write it. With no generic
// arguments, as for `calli` and the methods of arrays, its variables are the caller's already.
static void substitute(struct carrier *carrier, struct cursor *in)
{
    for (uint32_t types = 1; types > 0 && !in->failed; types--) {
        struct cursor start = *in;
        signature_skip_modifiers(in);
        struct cursor bare = *in;
        uint8_t element = cursor_u8(in);
        const struct span *arguments = element == ELEMENT_VAR          ? carrier->class_arguments
                                       : element == ELEMENT_METHOD_VAR ? carrier->method_arguments
                                                                       : NULL;
        struct span part = {0};
        if (arrlenu(arguments)) {
            uint32_t number = cursor_compressed(in);
            if (number < arrlenu(arguments))
                part = arguments[number];
        } else {
            if (element == ELEMENT_GENERIC_INSTANCE) {
                signature_skip_type(in);
                types += cursor_compressed(in);
            } else if (element == ELEMENT_FUNCTION_POINTER) {
                types += signature_read_header(in).parameter_count + 1;
            } else if (element == ELEMENT_POINTER || element == ELEMENT_BYREF ||
                       element == ELEMENT_VECTOR) {
                types++;
            } else if (element == ELEMENT_ARRAY) {
                buffer_u8(&carrier->type, element);
                substitute(carrier, in);
                start = *in;
                signature_read_array_shape(in);
            } else {
                *in = bare;
                signature_skip_type(in);
            }
            part = cursor_bytes(&start, in->position - start.position);
        }
        if (part.size && has_room(carrier, part.size))
            buffer_append(&carrier->type, part.data, part.size);
        else
            cursor_fail(in);
    }
}

static bool take_parameter(struct carrier *carrier, struct cursor *signature)
{
    signature_skip_modifiers(signature);
    struct cursor type = cursor_of(signature_skip_type(signature));
    buffer_truncate(&carrier->type, 0);
    substitute(carrier, &type);
    return type.failed ? refuse_signature(carrier)
                       : take_local_like(carrier, buffer_span(&carrier->type));
}

static bool read_arguments(struct carrier *carrier, struct cursor list, struct span **arguments)
{
    if (!has_room(carrier, cursor_remaining(&list)))
        return false;
    for (uint32_t count = cursor_compressed(&list); count && !list.failed; count--)
        arrput(*arguments, signature_skip_type(&list));
    return !list.failed;
}

// Reads the callee's generic arguments. `in_class` is set if it is known to be no struct's method.
static bool read_callee(struct carrier *carrier, uint32_t method, bool *in_class)
{
    const struct metadata *metadata = carrier->plan->module->metadata;
    if (token_table(method) == TABLE_METHOD_SPEC) {
        struct span list = metadata_get_blob(metadata, method, COLUMN_METHOD_SPEC_INSTANTIATION);
        if (!read_arguments(carrier, cursor_at(list, 1), &carrier->method_arguments))
            return false;
        method = metadata_get(metadata, method, COLUMN_METHOD_SPEC_METHOD);
    }
    uint32_t owner = metadata_declaring_type(metadata, method);
    if (token_table(owner) == TABLE_TYPE_DEF) {
        const char *base =
            metadata_type_name(metadata, metadata_get(metadata, owner, COLUMN_TYPE_DEF_EXTENDS))
                .name;
        *in_class = strcmp(base, "ValueType") != 0 && strcmp(base, "Enum") != 0;
    }
    if (token_table(owner) != TABLE_TYPE_SPEC)
        return true;
    struct cursor type = cursor_of(metadata_get_blob(metadata, owner, COLUMN_TYPE_SPEC_SIGNATURE));
    uint8_t element = cursor_u8(&type);
    *in_class = element == ELEMENT_ARRAY || element == ELEMENT_VECTOR;
    if (element != ELEMENT_GENERIC_INSTANCE)
        return true;
    *in_class = cursor_peek(&type) == ELEMENT_CLASS;
    signature_skip_type(&type);
    return read_arguments(carrier, type, &carrier->class_arguments);
}

static bool take_locals(struct carrier *carrier)
{
    const struct metadata *metadata = carrier->plan->module->metadata;
    const struct il_body *body = &carrier->plan->body;
    enum il_opcode opcode = body->instructions[carrier->call].opcode;
    uint32_t token = (uint32_t)body->instructions[carrier->call].operand;
    if ((opcode != IL_CALL && opcode != IL_CALLVIRT && opcode != IL_CALLI) ||
        body->instructions[carrier->call + 1].opcode != IL_RET)
        return plan_refuse(carrier->plan, "it has a `tail.` with no call and return after it");

    bool in_class = false;
    struct span bytes = opcode == IL_CALLI
                            ? metadata_get_blob(metadata, token, COLUMN_STANDALONE_SIG_SIGNATURE)
                            : metadata_method_signature(metadata, token);
    if (!has_room(carrier, bytes.size) ||
        (opcode != IL_CALLI && !read_callee(carrier, token, &in_class)))
        return refuse_signature(carrier);
    struct cursor signature = cursor_of(bytes);
    struct signature_header header = signature_read_header(&signature);
    signature_skip_type(&signature);
    if (signature.failed)
        return refuse_signature(carrier);

    // A reference to another module's type does not say whether it is a struct. A byref local does
    // for both: the JIT lets it hold an object, and the collector sees a pointer into that object.
    bool is_object =
        (in_class || opcode == IL_CALLVIRT) && !il_has_prefix(body, carrier->call, IL_CONSTRAINED);
    if ((header.flags & (SIGNATURE_HAS_THIS | SIGNATURE_EXPLICIT_THIS)) == SIGNATURE_HAS_THIS &&
        !take_local_of_kind(carrier, is_object ? ELEMENT_OBJECT : ELEMENT_BYREF))
        return false;
    for (uint32_t i = 0; i < header.parameter_count; i++)
        if (!take_parameter(carrier, &signature))
            return false;
    return opcode != IL_CALLI || take_local_of_kind(carrier, ELEMENT_I);
}

bool tail_calls_carry_arguments(struct plan_builder *plan)
{
    struct carrier carrier CLEANUP(carrier_deinit) = {plan};
    for (uint32_t call = 0; call < il_count(&plan->body); call++) {
        // A `jmp` passes on the method's own arguments.
        if (!il_is_tail_call(&plan->body, call) || plan->body.instructions[call].opcode == IL_JMP)
            continue;
        carrier.call = call;
        array_clear(carrier.class_arguments);
        array_clear(carrier.method_arguments);
        array_clear(carrier.locals);
        if (!take_locals(&carrier))
            return false;
        il_insert(&plan->edit, PLACE_SPILL, call, 0);
        for (size_t i = arrlenu(carrier.locals); i-- > 0;)
            il_emit_local(&plan->edit, IL_STLOC, carrier.locals[i]);
        il_insert(&plan->edit, PLACE_RELOAD, call, 0);
        array_each (local, carrier.locals)
            il_emit_local(&plan->edit, IL_LDLOC, *local);
    }
    return true;
}
