// A record being put together on a thread of the program. Running out of memory, or past the size
// that the ring takes, is sticky: the record is then dropped and counted.
#pragma once

#include "agent/sampler/signal_safe/outbox.h"

struct packet {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
    _Alignas(8) uint8_t small[2048]; // most records need no allocation
};

void packet_init(struct packet *packet, enum record_type type);
void packet_deinit(struct packet *packet);

void packet_add(struct packet *packet, const void *bytes, size_t size);
#define packet_add_value(packet, value) packet_add(packet, &(value), sizeof(value))
void packet_add_byte(struct packet *packet, uint8_t byte);

void packet_add_part(struct packet *packet, struct span bytes);
// Text up to its NUL, or to `capacity` units.
void packet_add_utf16(struct packet *packet, const uint16_t *text, size_t capacity);
// A part whose size is not known in advance: pass the first's result to the second.
size_t packet_begin_part(struct packet *packet);
void packet_end_part(struct packet *packet, size_t beginning);

// The whole record.
struct span packet_finish(struct packet *packet);
// Through the ring.
void packet_post(struct packet *packet);
// Through the channel. False when that is full, and the record went without its attachment
// through the ring.
bool packet_send(struct packet *packet, os_file attachment);
