// One of the profilers that the agent library holds.
#pragma once

#include "agent/clr.h"

struct agent_role {
    const char *class_id;
    // By enum clr_callback. Each takes the COM object first. Where there is none, the agent
    // answers with success and lets the runtime do as it would have done.
    com_slot callbacks[CLR_CALLBACK_COUNT];
};

extern const struct agent_role sampler_role;
extern const struct agent_role instrumenter_role;
