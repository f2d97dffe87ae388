#include "base/memory.h"
#include "os/browser.h"
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

// Returns an errno. The browser outlives us, so it gets none of our streams, signal settings or
// terminal: it would hold a pipe open, or die with the next Ctrl+C.
static int start_detached(char *program, char *argument)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid;
    int result = posix_spawnp(&pid, program, &actions, &attributes,
                              (char *[]){program, argument, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

bool browser_open(const char *path, struct error *error)
{
    // An absolute path cannot be taken for an option or an address.
    AUTO_FREE char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_set_errno(error, "cannot open %s", path);
    const char *chosen = getenv("BROWSER");
    AUTO_FREE char *choices = xasprintf("%s:xdg-open:wslview", chosen ? chosen : "");
    char *rest = choices;
    for (char *program; (program = strsep(&rest, ":"));)
        if (*program && start_detached(program, absolute) == 0)
            return true;
    return error_set(error, "found no browser to open %s with; set BROWSER or install xdg-utils",
                     path);
}
