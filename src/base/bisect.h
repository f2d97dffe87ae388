// Binary search. It calls nothing, so the agent may use it.
#pragma once

#include <stddef.h>

// The first `index` below `count` for which `is_before` is false, or `count` if there is none.
// `is_before` is an expression in `index`, true of some first part of the range and of no more.
#define bisect(index, count, is_before)               \
    ({                                                \
        size_t low_ = 0;                              \
        for (size_t high_ = (count); low_ < high_;) { \
            size_t index = low_ + (high_ - low_) / 2; \
            if (is_before)                            \
                low_ = index + 1;                     \
            else                                      \
                high_ = index;                        \
        }                                             \
        low_;                                         \
    })
