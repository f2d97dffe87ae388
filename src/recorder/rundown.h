// The list of code that a runtime compiled before the attach. The profiling interface would leave
// out dynamic methods. So the list comes from the rundown of a brief event session, and the agent
// then describes each body.
#pragma once

#include "os/target.h"
#include "recorder/runtime_state.h"

// Readies the session for the agent, which may lack the rights to connect.
bool rundown_request(struct agent_link *agent, const struct target *target, struct error *error);
// Once the agent has sent the rundown, tells it what to describe.
bool rundown_answer(struct agent_link *agent, struct error *error);

// Appends the attachment of a RECORD_DESCRIBE_CODE.
bool rundown_list_code(struct span trace, struct buffer *list, struct error *error);
