// What only native code for Windows on x64 needs.
#pragma once

#include "formats/machine.h"

enum {
    LONGEST_UNWIND_CHAIN = 32 // as in Windows itself
};

// An optimizer may split a function into fragments. The unwind data of each then leads to that of
// an earlier one, whose prolog has run. False when this is the first.
bool machine_chained_function(struct span unwind_bytes, struct runtime_function *earlier);

// Like machine_unwind_rule, with the unwind data of the fragment and then of each earlier one.
struct unwind_rule machine_chained_unwind_rule(const struct span *chain, size_t count,
                                               struct span code, uint32_t offset, bool interrupted);

// Whether the instruction at `offset` is a direct jump, and to which offset.
bool machine_jump_target(struct span code, uint32_t offset, int64_t *target);

// Whether the code starts with a jump through the table of imports.
bool machine_is_import_thunk(struct span code);
