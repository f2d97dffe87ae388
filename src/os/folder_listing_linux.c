#include "os/folder_listing.h"

#include "base/table.h"
#include "base/text.h"
#include <dirent.h>
#include <sys/stat.h>

void folder_each_name(const char *folder, void (*visit)(void *context, const char *name),
                      void *context)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        visit(context, entry->d_name);
    closedir(listing);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

bool folder_list_files(const char *folder, char ***paths, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_child, alphasort);
    if (count < 0)
        return error_set_errno(error, "cannot list %s", folder);
    bool listed = true;
    for (int i = 0; i < count; i++) {
        char *path =
            xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            listed = listed && folder_list_files(path, paths, error);
            free(path);
        } else {
            arrput(*paths, path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return listed;
}
