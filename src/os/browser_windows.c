#include "os/browser.h"

#include "os/system_windows.h"
#include <shellapi.h>

bool browser_open(const char *path, struct error *error)
{
    AUTO_FREE char *narrow = full_path(path);
    AUTO_FREE wchar_t *full = wide_of(narrow);
    const char *chosen = getenv("BROWSER");
    AUTO_FREE wchar_t *browser = chosen && *chosen ? wide_of(chosen) : NULL;
    AUTO_FREE char *quoted = xasprintf("\"%s\"", narrow); // no path has a quote in it
    AUTO_FREE wchar_t *argument = wide_of(quoted);
    // The class keeps a report that is named like a program from being run as one.
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI |
                                          (browser ? 0 : SEE_MASK_CLASSNAME),
                                 .lpFile = browser ? browser : full,
                                 .lpParameters = browser ? argument : NULL,
                                 .lpClass = L".html",
                                 .nShow = SW_SHOWNORMAL};
    return ShellExecuteExW(&request) ||
           error_set_system(error, "cannot open %s in a browser", path);
}
