// A process that is already running, which may be in a container, and the way to its runtime.
#pragma once

#include "os/channel.h"

enum target_state {
    TARGET_MISSING,
    TARGET_NOT_DOTNET,
    TARGET_FOREIGN, // we have no rights over it
    TARGET_NO_DIAGNOSTICS,
    TARGET_READY
};

// The strings are owned, and NULL when they cannot be told.
struct target {
    uint32_t pid;
    enum target_state state;
    char *user;
    char *runtime;  // such as "10.0.12"
    char **command; // stb_ds array of words
    char *endpoint; // of the runtime's diagnostics server, as the process names it
    os_file folder; // that holds the endpoint, if a folder does
};

// Only looks: the process notices nothing.
void target_init(struct target *target, uint32_t pid);
void target_deinit(struct target *target);

// This system's part of the advice for two states: how else to run clrlens, and what else the
// runtime needs to open its diagnostics server (which is empty, or starts with a comma).
extern const char target_advice_for_rights[], target_advice_for_diagnostics[];

// Every process, as an stb_ds array that the caller frees.
uint32_t *target_list_pids(void);

// To the diagnostics server. The caller closes the result, which is OS_NO_FILE on failure.
os_file target_connect(const struct target *target, struct error *error);

// A listener that the process can reach.
bool target_listener_init(const struct target *target, struct channel_listener *listener,
                          struct error *error);

// Whether `path` names the same file to the process as it does to us.
bool target_sees_file(const struct target *target, const char *path);
// Leaves a copy of a file where the process can read it, unless one is there already, and returns
// the path that it has there. The caller frees that. NULL on failure.
char *target_copy_file(const struct target *target, const char *path, struct error *error);
