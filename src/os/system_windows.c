#include "os/system_windows.h"

#include <fcntl.h>
#include <io.h>

enum {
    LONGEST_PLAIN_PATH = MAX_PATH - 13, // a folder's must leave room for a short file name
    FIRST_HTTP_ERROR = 12000,
    LAST_HTTP_ERROR = 12999
};

wchar_t *wide_of(const char *text)
{
    DWORD kept = GetLastError();
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = xcalloc((size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    SetLastError(kept);
    return wide;
}

char *narrow_of(const wchar_t *text)
{
    DWORD kept = GetLastError();
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = xcalloc((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    SetLastError(kept);
    return narrow;
}

char *full_path(const char *path)
{
    AUTO_FREE wchar_t *given = wide_of(path);
    DWORD count = GetFullPathNameW(given, 0, NULL, NULL);
    AUTO_FREE wchar_t *full = xcalloc(count + 1, sizeof *full);
    return narrow_of(count && GetFullPathNameW(given, count, full, NULL) ? full : given);
}

wchar_t *wide_path(const char *path)
{
    wchar_t *given = wide_of(path);
    if (GetFullPathNameW(given, 0, NULL, NULL) <= LONGEST_PLAIN_PATH ||
        wcsncmp(given, L"\\\\?\\", 4) == 0)
        return given;
    free(given);
    AUTO_FREE char *plain = full_path(path);
    AUTO_FREE char *prefixed =
        plain[0] == '\\' ? xasprintf("\\\\?\\UNC%s", plain + 1) : xasprintf("\\\\?\\%s", plain);
    return wide_of(prefixed);
}

HANDLE open_existing(const char *path, DWORD access)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    return CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS,
                       NULL);
}

FILE *stream_of(HANDLE file)
{
    int descriptor = file == INVALID_HANDLE_VALUE
                         ? -1
                         : _open_osfhandle((intptr_t)file, _O_WRONLY | _O_BINARY | _O_NOINHERIT);
    return descriptor < 0 ? NULL : _fdopen(descriptor, "wb");
}

bool error_set_system(struct error *error, const char *format, ...)
{
    DWORD code = GetLastError();
    bool is_http = code >= FIRST_HTTP_ERROR && code <= LAST_HTTP_ERROR;
    wchar_t text[512];
    DWORD length = FormatMessageW(
        (is_http ? FORMAT_MESSAGE_FROM_HMODULE : FORMAT_MESSAGE_FROM_SYSTEM) |
            FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
        is_http ? GetModuleHandleW(L"winhttp.dll") : NULL, code, 0, text, COUNT_OF(text), NULL);
    while (length && wcschr(L". \r\n", text[length - 1]))
        length--;
    text[length] = 0;
    AUTO_FREE char *cause = length ? narrow_of(text) : xasprintf("Windows error %lu", code);

    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return error_set(error, "%s%s%s", context, *context ? ": " : "", cause);
}
