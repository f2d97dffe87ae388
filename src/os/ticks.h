// The processor's own counter: the cheapest clock there is. It runs at a steady rate, which has to
// be measured, and is the same in every process. Safe in the agent.
#pragma once

#include <stdint.h>

uint64_t ticks_now(void);
