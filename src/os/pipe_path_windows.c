#include "os/pipe_path.h"

// No Windows shell passes a pipe by a path.
bool path_is_pipe(const char *path)
{
    (void)path;
    return false;
}
