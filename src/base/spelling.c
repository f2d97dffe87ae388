#include "base/spelling.h"

#include <string.h>

bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

// U+0300 to U+037F hold all the marks that combine with ASCII into one character.
static bool starts_mark(const char *text)
{
    return *text == '\xcc' || *text == '\xcd';
}

bool is_decomposed(const char *text)
{
    for (; *text; text++) {
        bool is_jamo = *text == '\xe1' && (text[1] & 0xfc) == 0x84; // U+1100 to U+11FF
        if (starts_mark(text) || is_jamo || strncmp(text, "\u3099", 3) == 0 ||
            strncmp(text, "\u309a", 3) == 0)
            return true;
    }
    return false;
}

static const char *skip_spellable(const char *text)
{
    while ((*text & 0x80) || (*text && starts_mark(text + 1)))
        text++;
    return text;
}

bool may_be_respelled(const char *a, const char *b)
{
    for (;; a++, b++) {
        const char *plain_a = skip_spellable(a), *plain_b = skip_spellable(b);
        if ((plain_a == a) != (plain_b == b) || *plain_a != *plain_b)
            return false;
        a = plain_a;
        b = plain_b;
        if (!*a)
            return true;
    }
}
