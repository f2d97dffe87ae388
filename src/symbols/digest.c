#include "symbols/digest.h"

enum digest_verdict digest_check(const char *expected, const struct span *parts, size_t count)
{
    const char *colon = strchr(expected, ':');
    AUTO_BUFFER struct buffer hex = {0};
    if (!colon ||
        !digest_compute(span_of(expected, (size_t)(colon - expected)), parts, count, &hex))
        return DIGEST_UNKNOWN;
    return strcmp(buffer_text(&hex), colon + 1) == 0 ? DIGEST_EQUAL : DIGEST_DIFFERENT;
}
