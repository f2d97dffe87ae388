// The protobuf-c library is not packaged for Windows, though its header and compiler serve. These
// are its two functions that the generated code needs for writing, for the types that we use:
// 64-bit numbers, strings, bytes and messages, single or repeated, and single booleans.
#include "base/buffer.h"
#include <protobuf-c/protobuf-c.h>

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

const char protobuf_c_empty_string[] = "";

// Counts bytes, and writes them too unless `out` is NULL.
struct writer {
    uint8_t *out;
    size_t size;
};

static void put_bytes(struct writer *writer, const void *bytes, size_t size)
{
    if (writer->out && size)
        memcpy(writer->out + writer->size, bytes, size);
    writer->size += size;
}

static void put_varint(struct writer *writer, uint64_t value)
{
    for (bool has_more = true; has_more; value >>= 7) {
        has_more = value > 0x7f;
        put_bytes(writer, &(uint8_t){(uint8_t)((value & 0x7f) | (has_more ? 0x80 : 0))}, 1);
    }
}

static size_t size_of_value(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_BYTES  ? sizeof(ProtobufCBinaryData)
           : type == PROTOBUF_C_TYPE_BOOL ? sizeof(protobuf_c_boolean)
                                          : sizeof(uint64_t);
}

static void put_message(struct writer *writer, const ProtobufCMessage *message);

static void put_run(struct writer *writer, const ProtobufCFieldDescriptor *field, struct span bytes)
{
    if (!bytes.size && field->label != PROTOBUF_C_LABEL_REPEATED)
        return;
    put_varint(writer, field->id << 3 | WIRE_BYTES);
    put_varint(writer, bytes.size);
    put_bytes(writer, bytes.data, bytes.size);
}

static void put_packed(struct writer *writer, const ProtobufCFieldDescriptor *field,
                       const uint64_t *numbers, size_t count)
{
    if (!count)
        return;
    struct writer counter = {0};
    for (size_t i = 0; i < count; i++)
        put_varint(&counter, numbers[i]);
    put_varint(writer, field->id << 3 | WIRE_BYTES);
    put_varint(writer, counter.size);
    for (size_t i = 0; i < count; i++)
        put_varint(writer, numbers[i]);
}

static void put_field(struct writer *writer, const ProtobufCFieldDescriptor *field,
                      const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        put_run(writer, field, span_of_string(*(char *const *)value ? *(char *const *)value : ""));
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *bytes = value;
        put_run(writer, field, span_of(bytes->data, bytes->len));
    } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessage *inner = *(ProtobufCMessage *const *)value;
        if (!inner)
            return;
        put_varint(writer, field->id << 3 | WIRE_BYTES);
        put_varint(writer, protobuf_c_message_get_packed_size(inner));
        put_message(writer, inner);
    } else {
        uint64_t number = 0;
        memcpy(&number, value, size_of_value(field->type));
        if (!number)
            return;
        put_varint(writer, field->id << 3 | WIRE_VARINT);
        put_varint(writer, number);
    }
}

static void put_message(struct writer *writer, const ProtobufCMessage *message)
{
    const uint8_t *base = (const uint8_t *)message;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        bool is_repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = is_repeated ? *(const size_t *)(base + field->quantifier_offset) : 1;
        const uint8_t *values = base + field->offset;
        if (is_repeated)
            values = *(const uint8_t *const *)values;
        if (field->flags & PROTOBUF_C_FIELD_FLAG_PACKED)
            put_packed(writer, field, (const uint64_t *)values, count);
        else
            for (size_t item = 0; item < count; item++)
                put_field(writer, field, values + item * size_of_value(field->type));
    }
}

size_t protobuf_c_message_pack(const ProtobufCMessage *message, uint8_t *out)
{
    struct writer writer = {out};
    put_message(&writer, message);
    return writer.size;
}

size_t protobuf_c_message_get_packed_size(const ProtobufCMessage *message)
{
    return protobuf_c_message_pack(message, NULL);
}
