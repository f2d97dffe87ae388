#include "os/folder_listing.h"

#include <dirent.h>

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
