// Finds the `inline` declarations in the text of an F# file. An assembly does not mark them.
#pragma once

#include "recorder/instrument/statement.h"

struct line_span {
    uint32_t first, last;
};

// An stb_ds array of the outermost ones, in order. A declaration that starts after other code on
// its line takes that line too.
struct line_span *fsharp_inline_declarations(const struct source_text *source);
