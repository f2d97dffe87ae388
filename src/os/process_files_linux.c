#include "os/process_files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_regular(const char *path, struct stat *status)
{
    // Even opening a device, which a graphics driver may have mapped, can have effects.
    return stat(path, status) == 0 && S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

os_file process_file_open(uint32_t pid, const char *path, struct buffer *version)
{
    AUTO_FREE char *inside = xasprintf("/proc/%u/root%s", pid, path);
    struct stat status;
    int file = open_regular(inside, &status);
    if (file < 0)
        file = open_regular(path, &status);
    if (file >= 0)
        buffer_printf(version, "%jx %jx %jx.%lx ", (uintmax_t)status.st_dev,
                      (uintmax_t)status.st_ino, (uintmax_t)status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec);
    return file;
}

char *process_program_path(uint32_t pid)
{
    AUTO_FREE char *link = xasprintf("/proc/%u/exe", pid);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    return length > 0 ? xasprintf("%.*s", (int)length, path) : NULL;
}
