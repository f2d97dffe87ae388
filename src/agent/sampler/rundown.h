// Has the runtime list its code, by the rundown that ends a brief event session. The runtime gives
// a rundown only to a stream, and can neither exit nor make an event source until that has been
// read. So the agent reads it: the recorder might be stopped meanwhile.
#pragma once

#include "agent/sampler/sampler.h"

// Takes what came with the two of RECORD_PORT, and passes the session's stream on as
// RECORD_RUNDOWN_PART. It may close the second. Call it during the hold on unloading.
enum agent_trouble rundown_report(os_file for_start, struct span request, os_file *for_stop);
