// Finds the tests whose result the compiler knew, but for which it left a branch.
#pragma once

#include "recorder/instrument/source_method.h"

// Whether no input can take this way: the branch tests a pattern that always fits, two constants of
// tuples, or whether `this` or a new object is null. It looks at nothing but the branch's
// statement.
bool way_is_ruled_out(const struct source_method *method, uint32_t index, uint32_t way);
