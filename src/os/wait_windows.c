#include "os/wait.h"

#include "os/clock.h"
#include "os/system_windows.h"

enum {
    POLL_MS = 5 // for handles beyond those that one call can wait for
};

static bool find_ready(struct wait_item *items, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        items[i].ready = items[i].handle != OS_NO_FILE &&
                         WaitForSingleObject(HANDLE_OF(items[i].handle), 0) == WAIT_OBJECT_0;
        any |= items[i].ready;
    }
    return any;
}

// Every handle is one that stays signalled, so looking at it takes nothing away.
bool wait_for_any(struct wait_item *items, size_t count, int timeout_ms)
{
    HANDLE handles[MAXIMUM_WAIT_OBJECTS];
    DWORD used = 0;
    size_t next = 0;
    for (; next < count && used < COUNT_OF(handles); next++)
        if (items[next].handle != OS_NO_FILE)
            handles[used++] = HANDLE_OF(items[next].handle);
    DWORD timeout = timeout_ms < 0 ? INFINITE : (DWORD)timeout_ms;
    if (next == count) {
        if (used)
            WaitForMultipleObjects(used, handles, FALSE, timeout);
        else
            Sleep(timeout);
        return find_ready(items, count);
    }
    uint64_t deadline = clock_now() + timeout * MILLISECOND;
    while (!find_ready(items, count)) {
        if (clock_now() >= deadline)
            return false;
        WaitForMultipleObjects(used, handles, FALSE, POLL_MS);
    }
    return true;
}
