#include "wire/diagnostics_port.h"

#define MAGIC "DOTNET_IPC_V1"

struct port_header {
    char magic[sizeof MAGIC];
    uint16_t size;
    uint8_t command_set, command;
    uint16_t reserved;
};

enum {
    REPLIES = 0xff,
    REPLY_OK = 0
};

bool port_send_header(os_file connection, enum port_command command, size_t payload_size)
{
    struct port_header header = {MAGIC, (uint16_t)(sizeof header + payload_size),
                                 (uint8_t)(command >> 8), (uint8_t)command};
    return connection_send(connection, span_of(&header, sizeof header));
}

// By the second, so that time for which this process is stopped does not count.
bool port_receive(os_file connection, void *storage, size_t capacity, unsigned patience_seconds,
                  size_t *size)
{
    *size = 0;
    for (unsigned silences = 0; *size < capacity;) {
        size_t received;
        if (!connection_receive(connection, (uint8_t *)storage + *size, capacity - *size, 1000,
                                &received)) {
            if (++silences == patience_seconds)
                return false;
        } else if (received) {
            *size += received;
        } else {
            break;
        }
    }
    return true;
}

enum port_answer port_read_reply(os_file connection, unsigned patience_seconds, uint64_t *result)
{
    struct port_header header;
    size_t size;
    *result = 0;
    if (!port_receive(connection, &header, sizeof header, patience_seconds, &size))
        return PORT_SILENT;
    if (size < sizeof header || memcmp(header.magic, MAGIC, sizeof MAGIC) != 0)
        return PORT_HUNG_UP;
    size_t expected =
        header.size == sizeof header + sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t);
    if (!port_receive(connection, result, expected, patience_seconds, &size))
        return PORT_SILENT;
    if (size < expected)
        return PORT_HUNG_UP;
    return header.command_set == REPLIES && header.command == REPLY_OK ? PORT_SUCCEEDED
                                                                       : PORT_FAILED;
}
