// Recognizes the branches that the C# compiler adds to join and interpolate strings.
#pragma once

#include "recorder/instrument/source_method.h"

// Whether the branch has the shape of `?.ToString()`, which is also how `+` joins an object to a
// string.
bool guards_to_string(const struct source_method *method, uint32_t index);

// Whether it may be part of such a `+`, or of an interpolation. Those also use `?? ""`, which is
// spared if it `may_be_written`.
bool joins_string(const struct source_method *method, uint32_t index, bool may_be_written);

// A handler of interpolated strings may say stop when it is made, and after each part.
bool asks_string_handler(const struct source_method *method, uint32_t index);
