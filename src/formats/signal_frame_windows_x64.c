#include "formats/machine.h"

#include <windows.h>

// Windows enters its dispatcher of exceptions with a CONTEXT on top of the stack.
const struct signal_frame signal_frame = {
    .fp = offsetof(CONTEXT, Rbp), .sp = offsetof(CONTEXT, Rsp), .pc = offsetof(CONTEXT, Rip)};
