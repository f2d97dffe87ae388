// Exact counts with no contention: each thread adds to counters of its own.
#pragma once

#include "wire/instrument.h"
#include <stdbool.h>

bool counters_init(void);

// Rewritten code calls this on entry, as if it were managed code.
uint64_t *counters_of_thread(struct plan_header *plan);
