// The list of code that a runtime compiled before the attach. The profiling interface would leave
// out dynamic methods. So the list comes from the rundown of a brief event session, and the agent
// then describes each body.
#pragma once

#include "os/target.h"
#include "recorder/runtime_state.h"

// Appends the session's .nettrace stream.
bool rundown_take(const struct target *target, uint16_t runtime_major, struct buffer *trace,
                  struct error *error);

// Appends the attachment of a RECORD_DESCRIBE_CODE. The process's modules must be up to date.
bool rundown_list_code(struct span trace, struct process *process, struct buffer *list,
                       struct error *error);
