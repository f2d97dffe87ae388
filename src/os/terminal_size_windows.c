#include "os/terminal_size.h"

#include "os/system_windows.h"
#include <io.h>

size_t terminal_width(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(HANDLE_OF(_get_osfhandle(_fileno(stream))), &screen)
               ? (size_t)(screen.srWindow.Right - screen.srWindow.Left + 1)
               : 0;
}
