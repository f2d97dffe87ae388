// Arguments and the environment are UTF-8 because the program's manifest asks for that.
#include "os/console.h"

#include "os/file.h"
#include "os/system_windows.h"
#include <fcntl.h>
#include <io.h>

static UINT inherited_code_page; // while ours is in place
static DWORD inherited_mode;
static HANDLE screen;

static BOOL WINAPI tidy_before_dying(DWORD event)
{
    (void)event;
    output_files_abandon();
    console_restore();
    return FALSE;
}

void console_prepare(void)
{
    static bool was_prepared;
    if (!was_prepared) {
        for (int descriptor = 0; descriptor <= 2; descriptor++)
            _setmode(descriptor, _O_BINARY);
        atexit(console_restore);
        SetConsoleCtrlHandler(tidy_before_dying, TRUE);
        was_prepared = true;
    }
    if (inherited_code_page)
        return;
    screen = GetStdHandle(STD_OUTPUT_HANDLE);
    if (!GetConsoleMode(screen, &inherited_mode))
        screen = GetStdHandle(STD_ERROR_HANDLE);
    if (!GetConsoleMode(screen, &inherited_mode))
        return;
    inherited_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleMode(screen, inherited_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void console_restore(void)
{
    fflush(stdout);
    fflush(stderr);
    if (!inherited_code_page)
        return;
    SetConsoleOutputCP(inherited_code_page);
    SetConsoleMode(screen, inherited_mode);
    inherited_code_page = 0;
}
