// The profiling interface does not say which of a function's bodies was just compiled, nor at which
// tier. But the runtime keeps its request for that body, from which its own events take the tier,
// on the stack of the thread that compiles. The layout is private, so it is read only on known
// runtimes, and believed only if it names the function, and is open at the start and done at the
// end.
#pragma once

#include "agent/sampler/sampler.h"

// The address of the calling thread's open request, or 0.
uintptr_t jit_request_find(clr_id function);
// For any thread's request. False once other frames have taken its place.
bool jit_request_is_intact(uintptr_t address, clr_id function);

struct jit_outcome {
    enum wire_tier tier; // when that is unknown, so is the body
    uintptr_t start;     // 0 for the function's first body
};

// For the calling thread, before it leaves the compilation. `address` may be 0.
struct jit_outcome jit_request_outcome(uintptr_t address, clr_id function);
