// Recognizes, by their shape, the branches that compilers add for their own ends.
#pragma once

#include "recorder/instrument/source_method.h"

// Whether this conditional branch belongs to a state machine, a cache, a filter's type test or
// the like.
bool is_machinery(const struct source_method *method, uint32_t index);

// Whether the code before `index` stores true or false, as the end of a pattern's tests does.
bool follows_pattern_result(const struct source_method *method, uint32_t index);

// Whether it asks which of the patterns that share a `when` clause led there.
bool resumes_after_guard(const struct source_method *method, uint32_t index);

// Whether it is the branch that skips the suspension of an `await` that has already completed.
bool is_await_test(const struct source_method *method, uint32_t index);

// Whether it asks, after a `finally` with an `await`, if an exception is waiting to be rethrown.
bool is_pending_exception_test(const struct source_method *method, uint32_t index);

// In C#: whether a test that follows a protected region picks the jump or the `catch` that an
// `await` in one of its handlers put off.
bool replays_after_region(const struct source_method *method, uint32_t index);

// Whether the code from here throws because no arm of a switch expression fitted.
bool leads_to_unmatched_throw(const struct source_method *method, uint32_t index);
