#include "os/same_file.h"

#include <sys/stat.h>

bool same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path ? other_path : "/dev/stdin", &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
