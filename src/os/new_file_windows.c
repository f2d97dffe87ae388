#include "os/new_file.h"

#include "os/system_windows.h"

FILE *new_file_open(const char *path, bool overwrite, struct error *error)
{
    AUTO_FREE wchar_t *wide = wide_path(path);
    FILE *stream = stream_of(CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, NULL,
                                         overwrite ? CREATE_ALWAYS : CREATE_NEW, 0, NULL));
    if (stream)
        setvbuf(stream, NULL, _IONBF, 0);
    else
        error_set_system(error, "cannot write %s", path);
    return stream;
}
