#include "formats/machine.h"

// In a ucontext_t.
const struct signal_frame signal_frame = {.fp = 120, .sp = 160, .pc = 168};
