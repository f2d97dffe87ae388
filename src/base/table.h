// Growable arrays (arrput, arrlenu, arrfree) and hash tables (hmput, hmgeti, shput) from stb_ds.
// Keys are hashed as bytes, so a struct key must have no padding. A look-up writes to the table's
// header and allocates it when it is NULL: pass tables by the address of their owner.
#pragma once

#include "base/memory.h"

#define STBDS_REALLOC(context, memory, size) xrealloc(memory, size)
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>

// The library's own goes through the table's pointer, which is undefined while that is NULL.
#undef STBDS_OFFSETOF
#define STBDS_OFFSETOF(table, field) offsetof(__typeof__(*(table)), field)

// Visits a pointer to each element. The array must not grow meanwhile.
#define array_each(item, array) \
    for (__typeof__(*(array)) *item = (array); (item) && (item) < (array) + arrlen(array); (item)++)

#define array_clear(array) ((array) ? (void)(stbds_header(array)->length = 0) : (void)0)

#define array_sort(array, compare) \
    ((array) ? qsort(array, arrlenu(array), sizeof *(array), compare) : (void)0)

// Frees an array when it leaves scope.
#define AUTO_ARRAY CLEANUP(array_free_pointee)

static inline void array_free_pointee(void *pointer)
{
    void *array = *(void **)pointer;
    if (array)
        free(stbds_header(array));
}
