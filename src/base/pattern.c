#include "base/pattern.h"

#include "base/ascii.h"
#include <stddef.h>

static const char *next_character(const char *text)
{
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

// Only the latest star is ever retried, which keeps the time quadratic at worst.
static bool match(const char *pattern, const char *text, bool anywhere)
{
    const char *after_star = anywhere ? pattern : NULL;
    const char *retry = text;
    while (*text && (*pattern || !anywhere)) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?') {
            pattern++;
            text = next_character(text);
        } else if (fold_case(*pattern) == fold_case(*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = retry = next_character(retry);
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

bool pattern_matches(const char *pattern, const char *text)
{
    return match(pattern, text, false);
}

bool pattern_occurs(const char *pattern, const char *text)
{
    return match(pattern, text, true);
}
