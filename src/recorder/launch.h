// Starting a command so that each .NET process under it loads the agent.
#pragma once

#include "os/process.h"

struct launch {
    char **settings; // stb_ds array of "NAME=VALUE"
};

void launch_deinit(struct launch *launch);

void launch_set(struct launch *launch, const char *name, const char *value);

// Loads a role beside any profiler that the program already has, even the same role of another
// clrlens. It may only watch, and finds `settings` in `variable`.
bool launch_add_observer(struct launch *launch, const char *class_id, const char *variable,
                         const char *settings, struct error *error);
// Loads a role into the runtime's one slot for a profiler that may change code. Fails when the
// environment has given that slot to another.
bool launch_add_profiler(struct launch *launch, const char *class_id, struct error *error);

// `child->exit_code` is set on failure too.
bool launch_start(struct launch *launch, char *const *argv, struct child *child,
                  struct error *error);

// The class ID of another profiler that the environment gives the runtime's one slot to, or NULL.
const char *launch_slot_holder(void);
// What in the environment keeps all profilers out, or NULL.
const char *launch_obstacle(void);
// Why no runtime loaded the agent, as far as the environment tells.
const char *launch_explain_silence(void);
