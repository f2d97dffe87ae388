#include "os/process_files.h"

#include "base/text.h"
#include "os/folder_listing.h"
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

struct held_search {
    const char *path;
    char *folder;
    struct stat *status;
    int file;
};

static void try_link(void *context, const char *name)
{
    struct held_search *search = context;
    AUTO_FREE char *link = xasprintf("%s/%s", search->folder, name);
    char path[PATH_MAX] = "";
    if (search->file < 0 && readlink(link, path, sizeof path - 1) > 0 &&
        strcmp(path, search->path) == 0)
        search->file = open_regular(link, search->status);
}

// The runtime keeps its assemblies open, so the mappings, which run to thousands, need no search
// for each of those. Only root may open a file that is merely mapped.
static int open_held(uint32_t pid, const char *path, struct stat *status)
{
    static const char *const folders[] = {"fd", "map_files"};
    struct held_search search = {path, NULL, status, -1};
    size_t count = text_ends_with(path, ".dll" DELETED_SUFFIX) ? 1 : COUNT_OF(folders);
    for (size_t i = 0; i < count && search.file < 0; i++) {
        search.folder = xasprintf("/proc/%u/%s", pid, folders[i]);
        folder_each_name(search.folder, try_link, &search);
        free(search.folder);
    }
    return search.file;
}

os_file process_file_open(uint32_t pid, const char *path, struct buffer *version)
{
    AUTO_FREE char *inside = xasprintf("/proc/%u/root%s", pid, path);
    struct stat status;
    int file = open_regular(inside, &status);
    if (file < 0)
        file = open_regular(path, &status);
    if (file < 0 && text_ends_with(path, DELETED_SUFFIX))
        file = open_held(pid, path, &status);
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
