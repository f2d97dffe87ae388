#include "os/process_threads.h"

#include "base/table.h"
#include "os/thread_windows.h"
#include <tlhelp32.h>

uint32_t *process_thread_ids(uint32_t pid)
{
    uint32_t *ids = NULL;
    HANDLE snapshot AUTO_CLOSE = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry))
        if (entry.th32OwnerProcessID == pid)
            arrput(ids, entry.th32ThreadID);
    return ids;
}

char *process_thread_name(uint32_t pid, uint32_t thread)
{
    char name[256] = "";
    HANDLE handle AUTO_CLOSE = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread);
    if (handle && GetProcessIdOfThread(handle) == pid)
        thread_name_of(handle, name, sizeof name);
    return xstrdup(name);
}

uint32_t process_thread_inner_id(uint32_t pid, uint32_t thread)
{
    (void)pid, (void)thread;
    return 0;
}
