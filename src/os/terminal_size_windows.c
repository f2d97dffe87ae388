#include "os/terminal_size.h"

#include "os/system_windows.h"
#include <io.h>

enum {
    USUAL_WIDTH = 80
};

size_t terminal_width(FILE *stream)
{
    HANDLE console = HANDLE_OF(_get_osfhandle(_fileno(stream)));
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode;
    if (GetConsoleScreenBufferInfo(console, &screen))
        return (size_t)(screen.srWindow.Right - screen.srWindow.Left) + 1;
    return GetConsoleMode(console, &mode) ? USUAL_WIDTH : 0; // a console's input has no screen
}
