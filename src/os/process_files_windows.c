#include "os/process_files.h"

#include "os/system_windows.h"

enum {
    LONGEST_PATH = 32768
};

os_file process_file_open(uint32_t pid, const char *path, struct buffer *version)
{
    (void)pid;
    HANDLE file = open_existing(path, GENERIC_READ);
    BY_HANDLE_FILE_INFORMATION facts;
    if (file != INVALID_HANDLE_VALUE && GetFileInformationByHandle(file, &facts))
        buffer_printf(version, "%lx %lx.%lx %lx.%lx ", facts.dwVolumeSerialNumber,
                      facts.nFileIndexHigh, facts.nFileIndexLow,
                      facts.ftLastWriteTime.dwHighDateTime, facts.ftLastWriteTime.dwLowDateTime);
    return os_file_of(file);
}

char *process_program_path(uint32_t pid)
{
    HANDLE process AUTO_CLOSE = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    DWORD count = LONGEST_PATH;
    AUTO_FREE wchar_t *path = xcalloc(count, sizeof *path);
    return process && QueryFullProcessImageNameW(process, 0, path, &count) ? narrow_of(path) : NULL;
}
