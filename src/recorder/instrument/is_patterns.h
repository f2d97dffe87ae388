// The decisions of a C# statement that has a pattern after `is`.
//
// The tests of a pattern look just like those of `&&` and `||`, and no sequence point parts them.
// But the text tells how many decisions were written, and after how many each pattern stands. The
// tests that are left over are the patterns'.
#pragma once

#include "recorder/instrument/decisions.h"

struct is_patterns {
    const struct source_method *method;
    const struct statement *statement;
    const uint32_t *tests; // the branches that are still to be dealt with
    size_t count;
    uint32_t written, decided; // decisions
    uint32_t next_pattern;
};

// `tests` are the statement's conditional branches, in order.
void is_patterns_init(struct is_patterns *patterns, const struct source_method *method,
                      const struct statement *statement, const uint32_t *tests, size_t count);

// Appends the edges of the next decision to an stb_ds array. False when there is no more.
bool is_patterns_next(struct is_patterns *patterns, struct decision_edge **edges);
