// Numbers distinct strings from 0, in the order that they are first seen. A zeroed one is ready.
#pragma once

#include "base/table.h"
#include <stdint.h>

struct string_numbers {
    struct numbered_string {
        char *key;
    } * table; // stb_ds string table, which owns its copies
};

static inline size_t string_count(const struct string_numbers *strings)
{
    return shlenu(strings->table);
}

static inline const char *string_at(const struct string_numbers *strings, size_t number)
{
    return strings->table[number].key;
}

static inline uint32_t string_number(struct string_numbers *strings, const char *text)
{
    if (!strings->table)
        sh_new_arena(strings->table);
    ptrdiff_t known = shgeti(strings->table, text);
    if (known >= 0)
        return (uint32_t)known;
    shputs(strings->table, ((struct numbered_string){(char *)text}));
    return (uint32_t)string_count(strings) - 1;
}

static inline void string_numbers_deinit(struct string_numbers *strings)
{
    shfree(strings->table);
}
