// The instrumenter's connection to the recorder. Once the recorder is gone, or too slow to answer,
// every call fails at once.
#pragma once

#include "agent/clr.h"
#include "os/shared_memory.h"
#include "wire/instrument.h"

bool link_connect(const char *address);

bool link_send(struct instrument_message message, os_file attachment);

// Waits for the recorder to plan a module that has just loaded. False if it is to run as it is.
bool link_request_plan(struct com_object *info, clr_id module, struct shared_memory *plan,
                       uint32_t *flags);
