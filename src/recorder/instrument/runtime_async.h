// Async methods that have no state machine. The runtime suspends one where it calls AsyncHelpers,
// and may resume it on another thread, with a result or with an exception.
#pragma once

#include "formats/metadata.h"
#include "il/body.h"

// Of a MethodDef, a MemberRef or a MethodSpec.
bool is_async_helper(const struct metadata *metadata, uint32_t method);

// Whether the instruction, which may lie outside the code, can suspend such a method.
bool may_suspend(const struct metadata *metadata, const struct il_body *body, uint32_t index);
