#include "os/file.h"

#include <stdatomic.h>

// Copies of temporary paths. Whoever takes one out owns it.
static char *_Atomic unfinished[16];

static void list_unfinished(struct output_file *file)
{
    char *copy = xstrdup(file->temporary_path);
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        char *vacant = NULL;
        if (atomic_compare_exchange_strong(&unfinished[i], &vacant, copy)) {
            file->listed = &unfinished[i];
            return;
        }
    }
    free(copy);
}

static void forget_temporary(struct output_file *file)
{
    if (file->listed)
        free(atomic_exchange(file->listed, NULL));
    free(file->temporary_path);
    file->listed = NULL;
    file->temporary_path = NULL;
}

void output_files_abandon(void)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const char *path = atomic_exchange(&unfinished[i], NULL);
        if (path)
            file_delete(path);
    }
}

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
    if (strcmp(path, "-") == 0)
        *file = (struct output_file){stdout, xstrdup("standard output")};
    else if (!output_file_open(file, path, error))
        return false;
    if (file->temporary_path)
        list_unfinished(file);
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
    forget_temporary(file);
    return true;
}

void output_file_deinit(struct output_file *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary_path)
        file_delete(file->temporary_path);
    forget_temporary(file);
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
