// A hash table from 64-bit keys to 64-bit values, for look-ups that are too hot for base/table.h.
// The recorder wakes with cold caches, so a look-up costs what its misses do: one here, which can
// be started early, against three there. A value of 0 means none. All zeros is an empty table.
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct word_entry {
    uint64_t key, value;
};

struct word_table {
    struct word_entry *entries;
    size_t capacity, count; // a power of two, or 0
};

void word_table_deinit(struct word_table *table);

static inline size_t word_table_home(const struct word_table *table, uint64_t key)
{
    key = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(key ^ key >> 32) & (table->capacity - 1);
}

// The key's entry, or the free one where it would go. The table must have entries.
static inline struct word_entry *word_table_probe(const struct word_table *table, uint64_t key)
{
    size_t place = word_table_home(table, key);
    while (table->entries[place].value && table->entries[place].key != key)
        place = (place + 1) & (table->capacity - 1);
    return &table->entries[place];
}

static inline uint64_t word_table_get(const struct word_table *table, uint64_t key)
{
    return table->entries ? word_table_probe(table, key)->value : 0;
}

static inline void word_table_prefetch(const struct word_table *table, uint64_t key)
{
    if (table->entries)
        __builtin_prefetch(&table->entries[word_table_home(table, key)]);
}

// `value` is not 0.
void word_table_put(struct word_table *table, uint64_t key, uint64_t value);
void word_table_remove(struct word_table *table, uint64_t key);

// The hash of a sequence of words, from that of all but its last.
static inline uint64_t word_mix(uint64_t hash, uint64_t word)
{
    // Both halves of the product, so that a change in any bit of the word reaches every bit.
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ UINT64_C(0x9e3779b97f4a7c15)) *
                                UINT64_C(0xd6e8feb86659fd93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// A key for bytes. Others may share it, so compare what is found, and on a mismatch try the next.
uint64_t word_hash(struct span bytes);

// Visits a pointer to each entry. Values may be changed meanwhile, though not to 0.
#define word_table_each(entry, table)                                          \
    for (struct word_entry *entry = (table)->entries;                          \
         (entry) && (entry) < (table)->entries + (table)->capacity; (entry)++) \
        if ((entry)->value)
