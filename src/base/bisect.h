// Binary search in sorted stb_ds arrays.
#pragma once

#include "base/table.h"

// How many elements have a `field` of at most `value`. The array is sorted by that field.
#define array_count_up_to(array, field, value)               \
    ({                                                       \
        size_t low_ = 0;                                     \
        for (size_t high_ = arrlenu(array); low_ < high_;) { \
            size_t middle_ = low_ + (high_ - low_) / 2;      \
            if ((array)[middle_].field <= (value))           \
                low_ = middle_ + 1;                          \
            else                                             \
                high_ = middle_;                             \
        }                                                    \
        low_;                                                \
    })
