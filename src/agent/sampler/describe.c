#include "agent/sampler/sampler.h"

#include "agent/sampler/descriptors.h"
#include "formats/signature.h"

enum {
    NAME_CAPACITY = 512,
    MAX_NESTING = 32,
    TYPE_IS_NESTED = 6,
    METHOD_IS_SPECIAL = 0x800,
    // A type that repeats its argument grows exponentially with its depth when it is written out.
    ROOM_FOR_TYPES = 8192
};

// IMetaDataImport2.
COM_METHOD(CloseEnum, 3, void *enumerator);
COM_METHOD(GetTypeDefProps, 12, uint32_t token, uint16_t *name, uint32_t capacity, uint32_t *length,
           uint32_t *flags, uint32_t *base);
COM_METHOD(GetTypeRefProps, 14, uint32_t token, uint32_t *scope, uint16_t *name, uint32_t capacity,
           uint32_t *length);
COM_METHOD(GetMethodProps, 30, uint32_t token, uint32_t *owner, uint16_t *name, uint32_t capacity,
           uint32_t *length, uint32_t *attributes, const uint8_t **signature,
           uint32_t *signature_size, uint32_t *rva, uint32_t *flags);
COM_METHOD(GetNestedClassProps, 62, uint32_t token, uint32_t *outer);
COM_METHOD(EnumGenericParams, 65, void **enumerator, uint32_t owner, uint32_t *tokens,
           uint32_t capacity, uint32_t *count);
COM_METHOD(GetGenericParamProps, 66, uint32_t token, uint32_t *position, uint32_t *flags,
           uint32_t *owner, uint32_t *reserved, uint16_t *name, uint32_t capacity,
           uint32_t *length);

static _Atomic bool has_emitted_modules;

void describe_note_emitted_module(void)
{
    has_emitted_modules = true;
}

static bool is_emitted(clr_id module)
{
    const uint8_t *base;
    clr_id assembly;
    uint32_t length, flags;
    return has_emitted_modules &&
           COM_CALL(sampler.info, GetModuleInfo2, module, &base, 0, &length, NULL, &assembly,
                    &flags) == CLR_OK &&
           (flags & MODULE_IS_DYNAMIC);
}

// An emitted module has no file. Only here is the metadata interface used, because asking for it
// makes the runtime convert an ordinary module's metadata to a slower form.
static struct com_object *open_emitted(clr_id module)
{
    static const struct guid import_id = {
        0xfce5efa0, 0x8bba, 0x4f8e, {0xa0, 0x36, 0x8f, 0x20, 0x22, 0xb0, 0x84, 0x66}};
    struct com_object *import = NULL;
    return COM_CALL(sampler.info, GetModuleMetaData, module, 0, &import_id, &import) == CLR_OK
               ? import
               : NULL;
}

// Returns the type that holds this one, or 0.
static uint32_t read_emitted_type(struct com_object *import, uint32_t token, uint16_t *name)
{
    uint32_t length, flags = 0, outer = 0;
    name[0] = 0;
    if (token_table(token) == TABLE_TYPE_DEF)
        COM_CALL(import, GetTypeDefProps, token, name, NAME_CAPACITY, &length, &flags, NULL);
    else if (token_table(token) == TABLE_TYPE_REF)
        COM_CALL(import, GetTypeRefProps, token, &outer, name, NAME_CAPACITY, &length);
    if (flags & TYPE_IS_NESTED)
        COM_CALL(import, GetNestedClassProps, token, &outer);
    return token_table(outer) == token_table(token) ? outer : 0;
}

// A part such as "Shop.Box`1+Lid". Not inlined, so that its buffer is not in each frame of the
// recursion over type arguments.
__attribute__((noinline)) static void add_emitted_path(struct packet *packet,
                                                       struct com_object *import, uint32_t token)
{
    uint16_t name[NAME_CAPACITY];
    uint32_t path[MAX_NESTING];
    size_t depth = 0, beginning = packet_begin_part(packet);
    for (; import && token && depth < MAX_NESTING; token = read_emitted_type(import, token, name))
        path[depth++] = token;
    while (depth--) {
        read_emitted_type(import, path[depth], name);
        for (size_t i = 0; i < NAME_CAPACITY && name[i]; i++)
            packet_add_value(packet, name[i]);
        packet_add(packet, u"+", depth ? sizeof *name : 0);
    }
    packet_end_part(packet, beginning);
}

static void add_emitted_class(struct packet *packet, clr_id module, uint32_t token)
{
    struct com_object *import = open_emitted(module);
    packet_add_byte(packet, DESCRIBED_NAME);
    packet_add_value(packet, module);
    add_emitted_path(packet, import, token);
    if (import)
        COM_CALL(import, Release);
}

// The list of its arguments must follow.
static void add_class(struct packet *packet, clr_id module, uint32_t token)
{
    if (is_emitted(module)) {
        add_emitted_class(packet, module, token);
    } else {
        packet_add_byte(packet, DESCRIBED_CLASS);
        packet_add_value(packet, module);
        packet_add_value(packet, token);
    }
}

struct type_list {
    clr_id items[WIRE_MAX_TYPE_ARGUMENTS];
    uint32_t count;
};

// Once the packet's size has reached `end`, types are left blank.
static void describe_type(struct packet *packet, clr_id type, unsigned depth, size_t end);

static void describe_types(struct packet *packet, const struct type_list *types, unsigned depth,
                           size_t end)
{
    uint8_t count = types->count <= COUNT_OF(types->items) ? (uint8_t)types->count : 0;
    packet_add_byte(packet, count);
    for (size_t i = 0; i < count && !packet->failed; i++)
        describe_type(packet, types->items[i], depth + 1, end);
}

static bool read_class(clr_id type, clr_id *module, uint32_t *token, struct type_list *arguments)
{
    clr_id parent;
    if (type && COM_CALL(sampler.info, GetClassIDInfo2, type, module, token, &parent,
                         COUNT_OF(arguments->items), &arguments->count, arguments->items) == CLR_OK)
        return true;
    arguments->count = 0;
    return false;
}

static void describe_type(struct packet *packet, clr_id type, unsigned depth, size_t end)
{
    clr_id module, element;
    uint32_t token, rank;
    struct type_list arguments;
    bool allowed = depth <= WIRE_MAX_TYPE_DEPTH && packet->size < end;
    if (allowed && read_class(type, &module, &token, &arguments)) {
        add_class(packet, module, token);
        describe_types(packet, &arguments, depth, end);
    } else if (allowed && type &&
               COM_CALL(sampler.info, IsArrayClass, type, &token, &element, &rank) == CLR_OK) {
        packet_add_byte(packet, DESCRIBED_ARRAY);
        packet_add_byte(packet, (uint8_t)rank);
        describe_type(packet, element, depth + 1, end);
    } else {
        packet_add_byte(packet, DESCRIBED_NOTHING);
    }
}

void describe_class(struct packet *packet, clr_id type)
{
    size_t start = packet->size, end = start + ROOM_FOR_TYPES;
    describe_type(packet, type, 0, end);
    // The classes in which the runtime suspends async methods have no metadata, but their base has.
    if (!packet->failed && packet->data[start] == DESCRIBED_NOTHING) {
        packet->size = start;
        describe_type(packet, descriptor_base_class(type), 0, end);
    }
}

struct signature_owner {
    struct packet *packet;
    clr_id module;
    size_t end; // of the room for its types
};

static void add_signature_class(void *context, uint64_t key, bool is_address)
{
    const struct signature_owner *owner = context;
    struct packet *packet = owner->packet;
    if (packet->size >= owner->end)
        return;
    clr_id module = owner->module;
    uint32_t token = (uint32_t)key;
    struct type_list arguments;
    packet_add_value(packet, key);
    size_t beginning = packet_begin_part(packet);
    // An emitted class goes without arguments, as the signature has them after it.
    if (!is_address || (read_class(key, &module, &token, &arguments) && is_emitted(module))) {
        add_class(packet, module, token);
        packet_add_byte(packet, 0);
    } else {
        describe_type(packet, key, 0, owner->end);
    }
    packet_end_part(packet, beginning);
}

// The method has been compiled, so the runtime has loaded these classes.
static void add_signature(struct packet *packet, clr_id module, struct span signature)
{
    packet_add_part(packet, signature);
    signature_each_class(signature, add_signature_class,
                         &(struct signature_owner){packet, module, packet->size + ROOM_FOR_TYPES});
}

// The arguments of a class or method, and the names of its parameters unless `import` is NULL.
static void add_generics(struct packet *packet, const struct type_list *arguments,
                         struct com_object *import, uint32_t owner)
{
    describe_types(packet, arguments, 0, packet->size + ROOM_FOR_TYPES);
    void *enumerator = NULL;
    uint32_t parameters[WIRE_MAX_TYPE_ARGUMENTS], count = 0, length;
    if (import) {
        COM_CALL(import, EnumGenericParams, &enumerator, owner, parameters, COUNT_OF(parameters),
                 &count);
        COM_CALL(import, CloseEnum, enumerator);
    }
    size_t beginning = packet_begin_part(packet);
    for (uint32_t i = 0; i < count; i++) {
        uint16_t name[NAME_CAPACITY] = {0};
        COM_CALL(import, GetGenericParamProps, parameters[i], NULL, NULL, NULL, NULL, name,
                 NAME_CAPACITY, &length);
        packet_add_utf16(packet, name, NAME_CAPACITY);
    }
    packet_end_part(packet, beginning);
}

// The runtime does not give the class of shared code, which makes `class_arguments` NULL.
static void describe_emitted(struct packet *packet, clr_id module, uint32_t token,
                             const struct type_list *class_arguments,
                             const struct type_list *method_arguments)
{
    uint16_t name[NAME_CAPACITY] = {0};
    const uint8_t *signature = NULL;
    uint32_t owner = 0, length, attributes = 0, signature_size = 0;
    struct com_object *import = open_emitted(module);
    if (import)
        COM_CALL(import, GetMethodProps, token, &owner, name, NAME_CAPACITY, &length, &attributes,
                 &signature, &signature_size, NULL, NULL);
    packet_add_byte(packet, DESCRIBED_EMITTED);
    packet_add_value(packet, module);
    add_emitted_path(packet, import, owner);
    packet_add_utf16(packet, name, NAME_CAPACITY);
    packet_add_byte(packet, (attributes & METHOD_IS_SPECIAL) != 0);
    // Finding parameters reads the module's whole table of them, so only generics do it.
    add_generics(packet, class_arguments ? class_arguments : &(struct type_list){0},
                 !class_arguments || class_arguments->count ? import : NULL, owner);
    add_generics(packet, method_arguments, method_arguments->count ? import : NULL, token);
    if (import)
        COM_CALL(import, Release);
    add_signature(packet, module, span_of(signature, signature_size));
}

struct method_token describe_function(struct packet *packet, clr_id function)
{
    clr_id owner, module, owner_module;
    uint32_t token, owner_token;
    struct type_list class_arguments, method_arguments;
    if (COM_CALL(sampler.info, GetFunctionInfo2, function, 0, &owner, &module, &token,
                 COUNT_OF(method_arguments.items), &method_arguments.count,
                 method_arguments.items) != CLR_OK) {
        describe_dynamic_function(packet, function);
        return (struct method_token){0};
    }
    bool has_class = read_class(owner, &owner_module, &owner_token, &class_arguments);
    if (is_emitted(module)) {
        describe_emitted(packet, module, token, has_class ? &class_arguments : NULL,
                         &method_arguments);
    } else {
        packet_add_byte(packet, DESCRIBED_METHOD);
        packet_add_value(packet, module);
        packet_add_value(packet, token);
        describe_types(packet, &class_arguments, 0, packet->size + ROOM_FOR_TYPES);
        describe_types(packet, &method_arguments, 0, packet->size + ROOM_FOR_TYPES);
        packet_add_byte(packet, descriptor_async_form(function));
    }
    return (struct method_token){module, token};
}

void describe_dynamic_function(struct packet *packet, clr_id function)
{
    uint16_t name[NAME_CAPACITY] = {0};
    clr_id module = 0;
    const uint8_t *signature = NULL;
    uint32_t length, signature_size = 0;
    // A name that does not fit is an error, but still fills the buffer.
    COM_CALL(sampler.info, GetDynamicFunctionInfo, function, &module, &signature, &signature_size,
             NAME_CAPACITY, &length, name);
    packet_add_byte(packet, DESCRIBED_DYNAMIC);
    packet_add_value(packet, module);
    packet_add_utf16(packet, name, NAME_CAPACITY);
    add_signature(packet, module, span_of(signature, signature ? signature_size : 0));
}
