#include "os/folders.h"

#include "base/buffer.h"
#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

char *folder_for_cache(const char *program)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    if (cache && *cache == '/')
        return xasprintf("%s/%s", cache, program);
    const char *home = getenv("HOME");
    return home && *home ? xasprintf("%s/.cache/%s", home, program) : NULL;
}

char *folder_working(void)
{
    return getcwd(NULL, 0);
}

// Corrects the case of the name that starts at `start` and ends the path.
static bool correct_case(struct buffer *path, size_t start)
{
    if (access(path->data, F_OK) == 0)
        return true;
    AUTO_FREE char *parent = xasprintf("%.*s", (int)start, path->data);
    DIR *listing = opendir(parent);
    if (!listing)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && strcasecmp(entry->d_name, path->data + start) != 0)
        continue;
    if (entry)
        memcpy(path->data + start, entry->d_name, path->size - start);
    closedir(listing);
    return entry != NULL;
}

char *folder_find_any_case(const char *folder, const char *relative)
{
    AUTO_BUFFER struct buffer path = {0};
    buffer_string(&path, folder);
    while (*relative) {
        size_t size = strcspn(relative, "/");
        if (path.size == 0 || path.data[path.size - 1] != '/')
            buffer_string(&path, "/");
        buffer_append(&path, relative, size);
        if (!correct_case(&path, path.size - size))
            return NULL;
        relative += size + (relative[size] == '/');
    }
    return xstrdup(buffer_text(&path));
}

uint64_t file_modified_time(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

bool path_is_local(const char *path)
{
    return path[0] == '/';
}
