// What `record` and `trace` close with.
#pragma once

#include "views/view.h"

// Writes the sample source, the findings, the top functions of each event, the shares by kind of
// code, of named and of rooted stacks, and what was dropped. The caller adds the next command.
void summary_write(const struct profile *profile, FILE *stream);

struct stack_quality {
    double named_percent;              // of the weight: stacks with no unknown frame
    double rooted_percent;             // stacks that are not truncated
    uint64_t by_kind[CODE_KIND_COUNT]; // weight by the kind of the leaf
};

struct stack_quality stack_quality(const struct view *view);
