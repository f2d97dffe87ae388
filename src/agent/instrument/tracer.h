// Keeps each thread's tree of traced calls in the arena.
#pragma once

#include <stdint.h>

// Measures what the probes cost, for the recorder to take out. The arena must be open.
void tracer_calibrate(void);

// Rewritten code calls these as if they were managed code.
void tracer_enter(uintptr_t id);
// Also ends any deeper call whose end was missed.
void tracer_leave(uintptr_t id);

// A compilation inside a traced call counts as a call of TRACE_ID_JIT. It goes into the tree only
// when it ends, since one that fails, as for a missing assembly, throws and has no callback.
void tracer_jit_started(uintptr_t function);
void tracer_jit_finished(uintptr_t function);
