#include "os/folders.h"

#include "base/text.h"
#include "os/system_windows.h"
#include "os/time_windows.h"
#include <ctype.h>
#include <wchar.h>

char *folder_for_cache(const char *program)
{
    const char *local = getenv("LOCALAPPDATA");
    return local && *local ? xasprintf("%s\\%s", local, program) : NULL;
}

char *folder_working(void)
{
    AUTO_FREE wchar_t *wide = _wgetcwd(NULL, 0);
    return wide ? narrow_of(wide) : NULL;
}

char *folder_find_any_case(const char *folder, const char *relative)
{
    char *path = xasprintf("%s%s%s", folder, *path_file_name(folder) ? "\\" : "", relative);
    for (char *slash = path; (slash = strchr(slash, '/'));)
        *slash = '\\';
    if (file_exists(path) || folder_exists(path))
        return path;
    free(path);
    return NULL;
}

uint64_t file_modified_time(const char *path)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    WIN32_FILE_ATTRIBUTE_DATA facts;
    return GetFileAttributesExW(wide, GetFileExInfoStandard, &facts)
               ? unix_time_of(facts.ftLastWriteTime)
               : 0;
}

// Opening \\host\share would send the user's credentials to that host.
bool path_is_local(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}
