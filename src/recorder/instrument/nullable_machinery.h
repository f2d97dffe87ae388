// Recognizes the branches that compilers add to work on nullable values.
#pragma once

#include "recorder/instrument/source_method.h"

// Whether the branch skips an operator for lack of a nullable's value, as the IL alone shows.
bool is_lifted_operator(const struct source_method *method, uint32_t index);
// `tests_null` says that the statement may have a null test of its own, which can look the same.
bool is_nullable_arithmetic(const struct source_method *method, uint32_t index, bool tests_null);

// Whether it asks, for `==` on tuples, if a nullable one has a value.
bool tests_nullable_tuple(const struct source_method *method, uint32_t index);
