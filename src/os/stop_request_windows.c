#include "os/stop_request.h"

#include "os/system_windows.h"

static HANDLE requested;

static BOOL WINAPI note_request(DWORD event)
{
    SetEvent(requested);
    // For the rest, Windows kills us when this returns, or after five seconds.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

os_file stop_request_watch(void)
{
    HANDLE self = GetCurrentProcess(), callers = NULL;
    requested = CreateEventW(NULL, TRUE, FALSE, NULL);
    DuplicateHandle(self, requested, self, &callers, 0, FALSE, DUPLICATE_SAME_ACCESS);
    SetConsoleCtrlHandler(note_request, TRUE);
    return os_file_of(callers);
}
