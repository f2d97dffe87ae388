// Quantities as text.
#pragma once

#include "base/buffer.h"

enum unit {
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES
};

struct quantity {
    char text[32];
};

// For a person: "12,345", "1.24 s", "3.50 MB". Use it as `quantity(unit, value).text`.
struct quantity quantity(enum unit unit, uint64_t value);
// "count", "nanoseconds" or "bytes".
const char *unit_name(enum unit unit);

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

// For a program: `value` divided by ten to the power of `places` (at most 19), with no trailing
// zeros in the fraction.
void append_decimal(struct buffer *out, uint64_t value, unsigned places);
// A finite number, rounded to four places.
void append_real(struct buffer *out, double value);
