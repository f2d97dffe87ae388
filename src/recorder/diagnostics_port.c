#include "recorder/diagnostics_port.h"

#include "base/utf.h"

#define MAGIC "DOTNET_IPC_V1"

enum {
    HEADER_SIZE = 20,
    REPLY_OK = 0x00ff, // the command set, then the command
    LONGEST_STREAM = 1 << 30
};

bool port_call_init(struct port_call *call, const struct target *target, enum port_command command,
                    struct span payload, struct error *error)
{
    struct buffer request AUTO_BUFFER = {0};
    buffer_append(&request, MAGIC, sizeof MAGIC);
    buffer_u16(&request, (uint16_t)(HEADER_SIZE + payload.size));
    buffer_u8(&request, (uint8_t)(command >> 8));
    buffer_u8(&request, (uint8_t)command);
    buffer_u16(&request, 0);
    buffer_append(&request, payload.data, payload.size);
    *call = (struct port_call){target_send(target, buffer_span(&request), error)};
    return call->connection != OS_NO_FILE;
}

void port_call_deinit(struct port_call *call)
{
    os_file_close(call->connection);
    buffer_deinit(&call->stream);
}

static bool receive(const struct port_call *call, size_t size, struct buffer *out,
                    struct error *error)
{
    return target_receive(call->connection, size, PORT_PATIENCE_MS, out) ||
           error_set(error, "its runtime did not answer in %d seconds; is it stopped?",
                     PORT_PATIENCE_MS / 1000);
}

bool port_call_read_reply(struct port_call *call, struct error *error)
{
    struct buffer header AUTO_BUFFER = {0}, payload AUTO_BUFFER = {0};
    if (!receive(call, HEADER_SIZE, &header, error))
        return false;
    struct cursor in = cursor_of(buffer_span(&header));
    bool has_magic = cursor_accept(&in, span_of(MAGIC, sizeof MAGIC));
    size_t size = cursor_u16(&in);
    call->succeeded = cursor_u16(&in) == REPLY_OK;
    if (!has_magic || size <= HEADER_SIZE)
        return error_set(error, "it hung up without an answer");
    if (!receive(call, size - HEADER_SIZE, &payload, error))
        return false;
    in = cursor_of(buffer_span(&payload));
    call->result = payload.size == sizeof(uint64_t) ? cursor_u64(&in) : cursor_u32(&in);
    return (!in.failed && payload.size == size - HEADER_SIZE) ||
           error_set(error, "it hung up without an answer");
}

bool port_call_read_stream(struct port_call *call, struct error *error)
{
    return receive(call, LONGEST_STREAM, &call->stream, error) &&
           (call->stream.size < LONGEST_STREAM ||
            error_set(error, "the list of its code is over the limit of 1 GiB"));
}

void port_add_text(struct buffer *payload, const char *text)
{
    struct buffer units AUTO_BUFFER = {0};
    for (struct cursor in = cursor_of(span_of_string(text)); cursor_remaining(&in);) {
        uint32_t code = utf8_read(&in);
        if (code > UINT16_MAX)
            buffer_u16(&units, (uint16_t)(0xd7c0 + (code >> 10)));
        buffer_u16(&units, (uint16_t)(code > UINT16_MAX ? 0xdc00 | (code & 0x3ff) : code));
    }
    buffer_u16(&units, 0);
    buffer_u32(payload, (uint32_t)units.size / 2);
    buffer_append(payload, units.data, units.size);
}
