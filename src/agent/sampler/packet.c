#include "agent/sampler/packet.h"

enum {
    MAX_PACKET = WIRE_RING_SIZE / 4
};

void packet_init(struct packet *packet, enum record_type type)
{
    packet->data = packet->small;
    packet->size = 0;
    packet->capacity = sizeof packet->small;
    packet->failed = false;
    struct wire_header header = outbox_header(type, 0);
    packet_add_value(packet, header);
}

void packet_deinit(struct packet *packet)
{
    if (packet->data != packet->small)
        free(packet->data);
}

static bool grow(struct packet *packet, size_t needed)
{
    uint8_t *larger = needed <= MAX_PACKET ? malloc(needed * 2) : NULL;
    if (!larger)
        return false;
    memcpy(larger, packet->data, packet->size);
    packet_deinit(packet);
    packet->data = larger;
    packet->capacity = needed * 2;
    return true;
}

void packet_add(struct packet *packet, const void *bytes, size_t size)
{
    if (size > packet->capacity - packet->size && !grow(packet, packet->size + size))
        packet->failed = true;
    if (packet->failed || size == 0)
        return;
    memcpy(packet->data + packet->size, bytes, size);
    packet->size += size;
}

void packet_add_byte(struct packet *packet, uint8_t byte)
{
    packet_add_value(packet, byte);
}

size_t packet_begin_part(struct packet *packet)
{
    uint32_t size = 0;
    packet_add_value(packet, size);
    return packet->size;
}

void packet_end_part(struct packet *packet, size_t beginning)
{
    uint32_t size = (uint32_t)(packet->size - beginning);
    if (!packet->failed)
        memcpy(packet->data + beginning - sizeof size, &size, sizeof size);
}

void packet_add_part(struct packet *packet, struct span bytes)
{
    size_t beginning = packet_begin_part(packet);
    packet_add(packet, bytes.data, bytes.size);
    packet_end_part(packet, beginning);
}

void packet_add_utf16(struct packet *packet, const uint16_t *text, size_t capacity)
{
    size_t length = 0;
    while (length < capacity && text[length])
        length++;
    packet_add_part(packet, span_of(text, length * sizeof *text));
}

struct span packet_finish(struct packet *packet)
{
    ((struct wire_header *)packet->data)->size = (uint32_t)packet->size;
    return span_of(packet->data, packet->size);
}

void packet_post(struct packet *packet)
{
    if (packet->failed)
        outbox_count_dropped_event();
    else
        outbox_post(packet_finish(packet));
}

bool packet_send(struct packet *packet, os_file attachment)
{
    if (!packet->failed && packet->size <= CHANNEL_MAX_MESSAGE &&
        outbox_send(packet_finish(packet), attachment))
        return true;
    packet_post(packet);
    return false;
}
