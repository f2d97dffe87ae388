#include "symbols/digest.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

static const struct {
    const char *name;
    const struct nettle_hash *hash;
} algorithms[] = {
    {"MD5", &nettle_md5},       {"SHA1", &nettle_sha1},     {"SHA256", &nettle_sha256},
    {"SHA384", &nettle_sha384}, {"SHA512", &nettle_sha512},
};

bool digest_compute(struct span algorithm, const struct span *parts, size_t count,
                    struct buffer *hex)
{
    for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
        if (!span_equal(algorithm, span_of_string(algorithms[i].name)))
            continue;
        const struct nettle_hash *hash = algorithms[i].hash;
        AUTO_FREE void *state = xcalloc(1, hash->context_size);
        hash->init(state);
        for (size_t part = 0; part < count; part++) {
            if (parts[part].size)
                hash->update(state, parts[part].size, parts[part].data);
        }
        uint8_t digest[SHA512_DIGEST_SIZE];
        hash->digest(state, hash->digest_size, digest);
        buffer_hex(hex, span_of(digest, hash->digest_size));
        return true;
    }
    return false;
}
