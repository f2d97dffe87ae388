// Running a program as if the user's shell had: same streams, signals and exit code.
#pragma once

#include "os/file.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

struct child {
    uint32_t pid;
    os_file handle; // ready when child_poll has something to do
    bool running;
    // The program's code; 128 plus the number of a signal that killed it; or, after a failed
    // start, one of the two codes above.
    int exit_code;
    int signal; // that killed it, or 0
};

// Searches PATH. Each of `settings` (which ends with NULL) is "NAME=VALUE", and replaces that
// variable. From here on a failed write is an error to this process, and never a signal.
bool child_start(struct child *child, char *const *argv, char *const *settings,
                 struct error *error);
// Passes on signals that were sent to us, notes an exit, and returns `running`. Never waits.
bool child_poll(struct child *child);
void child_wait(struct child *child);
// After a Ctrl-C that killed the program, this kills us the same way, so that a script stops too.
void child_deinit(struct child *child);

// Where the agent should be, going by the path of the running clrlens. The caller frees it.
char *agent_library_path(void);

// Of all children that have ended and been waited for, with theirs. 0 where that is not known.
uint64_t ended_children_cpu_time(void);
