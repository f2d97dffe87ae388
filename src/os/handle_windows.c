// Apart from file_windows.c, so that the agent links none of that.
#include "os/system_windows.h"

void os_file_close(os_file file)
{
    if (file != OS_NO_FILE)
        CloseHandle(HANDLE_OF(file));
}
