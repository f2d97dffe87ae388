// The compact numbers, sparse arrays and hash tables of ReadyToRun images. The runtime calls this
// encoding "native format".
#pragma once

#include "base/cursor.h"

uint32_t native_unsigned(struct cursor *cursor);

struct native_array {
    struct span bytes; // from the table of blocks to the end of the section
    uint32_t count;
    unsigned offset_size;
};

// Empty when the bytes are.
struct native_array native_array_of(struct span bytes);
// A cursor at the element, which has failed when there is none.
struct cursor native_array_get(const struct native_array *array, uint32_t index);

struct native_hashtable {
    struct cursor entries;
    size_t end;
};

// Starts a walk over all the entries of a hash table.
struct native_hashtable native_hashtable_of(struct span bytes);
bool native_hashtable_next(struct native_hashtable *table, struct cursor *element);
