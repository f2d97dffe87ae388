#include "os/file.h"

bool file_write(const char *path, struct span contents, struct error *error)
{
    struct output_file file CLEANUP(output_file_deinit) = {0};
    if (!output_file_init(&file, path, error))
        return false;
    if (contents.size)
        fwrite(contents.data, 1, contents.size, file.stream);
    return output_file_commit(&file, error);
}
