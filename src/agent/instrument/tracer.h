// Keeps each thread's tree of traced calls in the arena.
#pragma once

#include <stdint.h>

// Measures what the probes cost, for the recorder to take out. The arena must be open.
void tracer_calibrate(void);

// Rewritten code calls these as if they were managed code.
void tracer_enter(uintptr_t id);
void tracer_caught(uintptr_t id);
// Also ends any deeper call whose end was missed.
void tracer_leave(uintptr_t id);

// Begins a call of TRACE_ID_JIT. Nothing reports the end of a compilation that fails, so it also
// ends when a traced method catches, returns, or starts no deeper in the stack.
void tracer_enter_jit(void);

// The trace_id of this thread's innermost traced call, or TRACE_ID_ROOT.
uint32_t tracer_current(void);
