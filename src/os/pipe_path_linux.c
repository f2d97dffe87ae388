#include "os/pipe_path.h"

#include <sys/stat.h>

bool path_is_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}
