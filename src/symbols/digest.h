// The hashes that PDBs use for themselves and for source files.
#pragma once

#include "base/buffer.h"

// Hashes `parts` as one run of bytes, and appends lower-case hex. `algorithm` is "MD5", "SHA1",
// "SHA256", "SHA384" or "SHA512"; any other gives false.
bool digest_compute(struct span algorithm, const struct span *parts, size_t count,
                    struct buffer *hex);

enum digest_verdict {
    DIGEST_EQUAL,
    DIGEST_DIFFERENT,
    DIGEST_UNKNOWN // there is no hash to compare with, or its algorithm is unknown
};

// `expected` is an algorithm, a colon and lower-case hex.
enum digest_verdict digest_check(const char *expected, const struct span *parts, size_t count);
