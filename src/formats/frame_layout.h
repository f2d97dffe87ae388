// What the prolog of a native function tells about its frame.
#pragma once

#include "base/span.h"

// How far the frame pointer lies above the stack pointer in the function's body, for code from its
// first instruction on. False when the prolog is not of the usual form.
bool frame_pointer_height(struct span code, uint32_t *height);
