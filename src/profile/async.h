// Shows async code as it was written, without the task machinery. docs/async.md has the rules.
#pragma once

#include "profile/profile.h"

#define FRAME_TASK_MACHINERY "[task machinery]"
#define FRAME_THREAD_POOL "[thread pool]"
// Ends the name of an async method's state machine in a traced profile.
#define ASYNC_STEP_SUFFIX " [async step]"

// Rewrites the stacks, in time linear in their number. Each sample keeps its weight.
void profile_fold_async(struct profile *profile);

// Whether `pattern` occurs in the names of functions that folding hides, and in no others.
bool async_folding_hides(const struct profile *profile, const char *pattern);
