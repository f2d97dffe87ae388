#include "os/folder_listing.h"

#include "base/table.h"
#include "base/text.h"
#include "os/system_windows.h"

struct entry {
    char *name;
    bool is_folder; // and no link
};

static bool read_entries(const char *folder, struct entry **entries)
{
    AUTO_FREE char *pattern = xasprintf("%s%s*", folder, *path_file_name(folder) ? "\\" : "");
    AUTO_FREE wchar_t *wide = wide_path(pattern);
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(wide, &found);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND;
    do {
        DWORD kind =
            found.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
        if (wcscmp(found.cFileName, L".") != 0 && wcscmp(found.cFileName, L"..") != 0)
            arrput(*entries,
                   ((struct entry){narrow_of(found.cFileName), kind == FILE_ATTRIBUTE_DIRECTORY}));
    } while (FindNextFileW(search, &found));
    FindClose(search);
    return true;
}

void folder_each_name(const char *folder, void (*visit)(void *context, const char *name),
                      void *context)
{
    AUTO_ARRAY struct entry *entries = NULL;
    read_entries(folder, &entries);
    array_each (entry, entries) {
        visit(context, entry->name);
        free(entry->name);
    }
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

bool folder_list_files(const char *folder, char ***paths, struct error *error)
{
    AUTO_ARRAY struct entry *entries = NULL;
    if (!read_entries(folder, &entries))
        return error_set_system(error, "cannot list %s", folder);
    array_sort(entries, compare_entries);
    bool listed = true;
    array_each (entry, entries) {
        char *path = xasprintf("%s%s%s", folder, *path_file_name(folder) ? "\\" : "", entry->name);
        if (entry->is_folder) {
            listed = listed && folder_list_files(path, paths, error);
            free(path);
        } else {
            arrput(*paths, path);
        }
        free(entry->name);
    }
    return listed;
}
