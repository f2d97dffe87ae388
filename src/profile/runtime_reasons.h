// The labels of markers, from the runtime's numbers for its reasons.
#pragma once

#include <stdint.h>

const char *gc_reason_name(uint64_t reason);
const char *pool_reason_name(uint64_t reason);
