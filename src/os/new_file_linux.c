#include "os/new_file.h"

FILE *new_file_open(const char *path, bool overwrite, struct error *error)
{
    FILE *stream = fopen(path, overwrite ? "wbe" : "wbxe");
    if (stream)
        setvbuf(stream, NULL, _IONBF, 0);
    else
        error_format_errno(error, "cannot write %s", path);
    return stream;
}
