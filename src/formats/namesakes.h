// Chooses the shortest names that keep different things apart.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/word_table.h"

enum {
    SEVERAL_MEANINGS = 1
};

// Each name is given as a word that identifies it, such as its hash.
static inline void namesakes_note(struct word_table *meanings, uint64_t name, uint64_t meaning)
{
    uint64_t earlier = word_table_get(meanings, name), own = max_u64(meaning, 2);
    word_table_put(meanings, name, earlier && earlier != own ? SEVERAL_MEANINGS : own);
}

static inline bool namesakes_share(const struct word_table *meanings, uint64_t name)
{
    return word_table_get(meanings, name) == SEVERAL_MEANINGS;
}

// Makes `out` the text to show for a name in the form NAME_FULL, and returns its hash.
uint64_t namesakes_spell(const char *full_name, bool with_assemblies, struct buffer *out);

// Replaces each of `names` that stands for several things with one that has namespaces, and
// assemblies if those are not enough. Equal replacements are one string, in `arena`.
// A full name is empty where it would add nothing.
void namesakes_resolve(const char **names, const char *const *full_names, size_t count,
                       struct arena *arena);
