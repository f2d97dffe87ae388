// The selected weight, summed by position in a function.
#pragma once

#include "views/costs.h"

// A callee that the compiler inlined at some position.
struct inlined_cost {
    uint32_t function;
    uint64_t total;
};

// A source line; where that is unknown, an IL offset or a native address.
struct line_cost {
    struct cost cost;
    uint32_t function;
    const struct profile_frame *frame; // one of those merged
    uint64_t inlined;                  // the part of the total in which `function` was inlined
    struct inlined_cost *callees;      // stb_ds array, the heaviest first
};

// An stb_ds array of the positions that selected samples pass through, in functions that match the
// selection's pattern. It is sorted by function, file and line, with unknown lines last.
struct line_cost *line_costs(const struct view *view);
void line_costs_free(struct line_cost *lines);
