#include "views/units.h"

#include <inttypes.h>
#include <stdio.h>

static struct quantity grouped(uint64_t value)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, value);
    struct quantity result = {0};
    for (int i = 0, used = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits[i];
    }
    return result;
}

struct quantity quantity(enum unit unit, uint64_t value)
{
    static const char *const suffixes[][5] = {
        [UNIT_NANOSECONDS] = {"ns", "us", "ms", "s"}, [UNIT_BYTES] = {"B", "kB", "MB", "GB", "TB"}};
    if (unit == UNIT_COUNT || value == 0)
        return grouped(value);
    double scaled = (double)value;
    size_t step = 0;
    for (; scaled >= 999.5 && step < 4 && suffixes[unit][step + 1]; step++)
        scaled /= 1000;
    int places = step ? (scaled < 99.95) + (scaled < 9.995) : 0;
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%.*f %s", places, scaled, suffixes[unit][step]);
    return result;
}

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {"count", "nanoseconds", "bytes"};
    return names[unit];
}

void append_decimal(struct buffer *out, uint64_t value, unsigned places)
{
    for (; places && value % 10 == 0; places--)
        value /= 10;
    unsigned digits = 1;
    for (uint64_t tens = value / 10, power = 1; power <= tens; power *= 10)
        digits++;
    size_t size = places ? max_u64(digits, places + 1) + 1 : digits;
    char *start = buffer_extend(out, size), *next = start + size;
    for (unsigned i = 0; i < places; i++, value /= 10)
        *--next = (char)('0' + value % 10);
    if (places)
        *--next = '.';
    for (; next > start; value /= 10)
        *--next = (char)('0' + value % 10);
}

void append_real(struct buffer *out, double value)
{
    double scaled = (value < 0 ? -value : value) * 1e4 + 0.5;
    if (scaled >= 1e18) {
        buffer_printf(out, "%.0f", value);
        return;
    }
    if (value < 0 && scaled >= 1)
        buffer_u8(out, '-');
    append_decimal(out, (uint64_t)scaled, 4);
}
