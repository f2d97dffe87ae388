// Finds the short names that stand for more than one qualified name. Each name is given as a word
// that identifies it, such as its address or hash.
#pragma once

#include "base/word_table.h"

enum {
    SEVERAL_MEANINGS = 1
};

static inline void namesakes_note(struct word_table *meanings, uint64_t name, uint64_t qualified)
{
    uint64_t earlier = word_table_get(meanings, name), own = max_u64(qualified, 2);
    word_table_put(meanings, name, earlier && earlier != own ? SEVERAL_MEANINGS : own);
}

static inline bool namesakes_share(const struct word_table *meanings, uint64_t name)
{
    return word_table_get(meanings, name) == SEVERAL_MEANINGS;
}
