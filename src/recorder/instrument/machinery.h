// Recognizes, by their shape, the branches that compilers add for their own ends.
#pragma once

#include "recorder/instrument/source_method.h"

// Whether this conditional branch belongs to a state machine, a cache, a filter's type test or
// the like.
bool is_machinery(const struct source_method *method, uint32_t index);

// Whether it skips an operator for lack of a nullable's value, as the IL alone shows.
bool is_lifted_operator(const struct source_method *method, uint32_t index);
// `tests_null` says that the statement may have a null test of its own, which can look the same.
bool is_nullable_arithmetic(const struct source_method *method, uint32_t index, bool tests_null);

// Whether it has the shape of `?.ToString()`, which is also how `+` joins an object to a string.
bool guards_to_string(const struct source_method *method, uint32_t index);

// Whether it may be part of such a `+`, or of an interpolation. Those also use `?? ""`, which is
// spared if it `may_be_written`.
bool joins_string(const struct source_method *method, uint32_t index, bool may_be_written);

// Whether the code before `index` stores true or false, as the end of a pattern's tests does.
bool follows_pattern_result(const struct source_method *method, uint32_t index);

// Whether it asks which of the patterns that share a `when` clause led there.
bool resumes_after_guard(const struct source_method *method, uint32_t index);

// Whether it is the branch that skips the suspension of an `await` that has already completed.
bool is_await_test(const struct source_method *method, uint32_t index);

// Whether it asks, after a `finally` with an `await`, if an exception is waiting to be rethrown.
bool is_pending_exception_test(const struct source_method *method, uint32_t index);

// Whether the code from here throws because no arm of a switch expression fitted.
bool leads_to_unmatched_throw(const struct source_method *method, uint32_t index);

// The name of the method that a call instruction calls, or "".
const char *called_name(const struct source_method *method, uint32_t index);

enum variable_use {
    LOADS_LOCAL, // or its address
    STORES_LOCAL,
    LOADS_ARGUMENT
};

enum {
    NO_VARIABLE = -1
};

// The number of the local or argument that the instruction uses in this way, or NO_VARIABLE.
int32_t variable_at(const struct source_method *method, uint32_t index, enum variable_use use);
// One number for the argument or local that the instruction uses, or NO_VARIABLE.
int32_t any_variable(const struct source_method *method, uint32_t index);
