#include "os/file.h"

char *file_unused_path(const char *stem, const char *suffix)
{
    char *path = xasprintf("%s%s", stem, suffix);
    for (unsigned number = 2; file_exists(path); number++) {
        free(path);
        path = xasprintf("%s-%u%s", stem, number, suffix);
    }
    return path;
}

bool output_file_init(struct output_file *file, const char *path, struct error *error)
{
    *file = (struct output_file){0};
    if (strcmp(path, "-") != 0)
        return output_file_open(file, path, error);
    file->stream = stdout;
    file->path = xstrdup("standard output");
    return true;
}

bool output_file_commit(struct output_file *file, struct error *error)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (written && file->stream != stdout) {
        written = fclose(file->stream) == 0;
        file->stream = NULL;
    }
    if (!written)
        return error_set_errno(error, "cannot write %s", file->path);
    if (file->temporary_path && !file_rename(file->temporary_path, file->path, error))
        return false;
    free(file->temporary_path);
    file->temporary_path = NULL;
    return true;
}

void output_file_deinit(struct output_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary_path)
        file_delete(file->temporary_path);
    free(file->temporary_path);
    free(file->path);
    *file = (struct output_file){0};
}

bool file_write(const char *path, struct span contents, struct error *error)
{
    struct output_file file CLEANUP(output_file_deinit) = {0};
    if (!output_file_init(&file, path, error))
        return false;
    if (contents.size)
        fwrite(contents.data, 1, contents.size, file.stream);
    return output_file_commit(&file, error);
}
