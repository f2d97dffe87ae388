#include "formats/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    STEP = 1 << 20
};

bool inflate_exactly(struct span compressed, uint64_t size, struct buffer *out, struct error *error)
{
    z_stream stream = {.next_in = compressed.data, .avail_in = (uInt)compressed.size};
    if (compressed.size > INT32_MAX || size > INT32_MAX)
        return error_set(error, "compressed data is over the limit of 2 GiB");
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return error_set(error, "zlib could not start");
    size_t start = out->size;
    int status = Z_OK;
    while (status == Z_OK && out->size - start <= size) {
        // The extra byte shows data that is longer than claimed.
        stream.avail_out = (uInt)min_u64(size - (out->size - start) + 1, STEP);
        stream.next_out = buffer_extend(out, stream.avail_out);
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_truncate(out, out->size - stream.avail_out);
    }
    inflateEnd(&stream);
    if (status == Z_STREAM_END && out->size - start == size)
        return true;
    buffer_truncate(out, start);
    return error_set(error, "its compressed data is damaged");
}
