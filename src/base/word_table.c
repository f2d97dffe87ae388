#include "base/word_table.h"

enum {
    FIRST_CAPACITY = 64
};

void word_table_deinit(struct word_table *table)
{
    free(table->entries);
    *table = (struct word_table){0};
}

static void grow(struct word_table *table)
{
    struct word_table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->entries = xrealloc(NULL, table->capacity * sizeof *table->entries);
    // Not calloc: a fresh page that is read before it is written faults twice.
    memset(table->entries, 0, table->capacity * sizeof *table->entries);
    word_table_each (entry, &old)
        *word_table_probe(table, entry->key) = *entry;
    free(old.entries);
}

void word_table_put(struct word_table *table, uint64_t key, uint64_t value)
{
    if (table->count >= table->capacity / 8 * 5)
        grow(table);
    struct word_entry *entry = word_table_probe(table, key);
    table->count += !entry->value;
    *entry = (struct word_entry){key, value};
}

void word_table_remove(struct word_table *table, uint64_t key)
{
    if (!word_table_get(table, key))
        return;
    size_t mask = table->capacity - 1,
           gap = (size_t)(word_table_probe(table, key) - table->entries);
    // Entries that had to pass the gap move back into it.
    for (size_t place = (gap + 1) & mask; table->entries[place].value; place = (place + 1) & mask) {
        size_t home = word_table_home(table, table->entries[place].key);
        if (((place - home) & mask) >= ((place - gap) & mask)) {
            table->entries[gap] = table->entries[place];
            gap = place;
        }
    }
    table->entries[gap].value = 0;
    table->count--;
}

uint64_t word_hash(struct span bytes)
{
    uint64_t hash = word_mix(0, bytes.size), word;
    size_t at = 0;
    for (; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        hash = word_mix(hash, word);
    }
    for (word = 0; at < bytes.size; at++)
        word = word << 8 | bytes.data[at];
    return word_mix(hash, word);
}
