// Carries the arguments of tail calls out of the try block that exit code puts around a method.
#pragma once

#include "recorder/instrument/plan.h"

// Adds the locals, and the code at PLACE_SPILL and PLACE_RELOAD. False if the method is refused.
bool tail_calls_carry_arguments(struct plan_builder *plan);
