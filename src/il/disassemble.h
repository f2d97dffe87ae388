// IL as text.
#pragma once

#include "base/buffer.h"
#include "il/body.h"

// Appends "IL_0004: brtrue.s IL_0010". A token is left as a number, for the caller to explain.
void il_describe_instruction(struct buffer *out, const struct il_body *body, uint32_t index);
// Appends "try IL_0001 to IL_0009 finally IL_0009 to IL_0014".
void il_describe_clause(struct buffer *out, const struct il_body *body,
                        const struct il_clause *clause);
