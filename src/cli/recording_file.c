#include "cli/recording_file.h"

#include "base/text.h"
#include "os/file.h"
#include "profile/async.h"
#include "views/summary.h"
#include <time.h>

static char *new_name(const char *folder, const char *program)
{
    char moment[32];
    time_t now = time(NULL);
    strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", localtime(&now));
    const char *name = path_file_name(program);
    int length = (int)(strlen(name) - (text_ends_with(name, ".dll") ? 4 : 0));
    length = (int)min_u64((size_t)length, strspn(name, SHELL_SAFE_CHARACTERS));
    if (length == 0 || length > 100 || *name == '-')
        length = (int)strlen(name = "clrlens");
    AUTO_FREE char *stem =
        xasprintf("%s%s%.*s-%s", folder ? folder : "", folder ? "/" : "", length, name, moment);
    return file_unused_path(stem, ".clens");
}

bool recording_file_init(struct recording_file *file, const struct arguments *arguments,
                         const char *program, struct error *error)
{
    *file = (struct recording_file){0};
    const char *given = option_value(arguments, "output", NULL);
    if (given && strcmp(given, "-") == 0)
        usage_error(arguments, "standard output belongs to the program; give -o a file");
    if (!given)
        return recording_file_init_in(file, NULL, program, error);
    file->path = xstrdup(given);
    if (file_exists(given))
        return file_is_writable(given, error);
    file->writer = recording_writer_open(given, true, error);
    file->is_new = file->writer;
    return file->writer;
}

bool recording_file_init_in(struct recording_file *file, const char *folder, const char *program,
                            struct error *error)
{
    *file = (struct recording_file){0};
    // Another recorder may take a name between our look and our use of it.
    for (int attempt = 0; !file->writer && attempt < 100; attempt++) {
        free(file->path);
        file->path = new_name(folder, program);
        file->writer = recording_writer_open(file->path, false, error);
        if (!file_exists(file->path))
            break;
    }
    file->is_new = file->writer;
    return file->writer;
}

void recording_file_deinit(struct recording_file *file)
{
    if (file->writer)
        recording_writer_close(file->writer, NULL);
    if (file->is_new)
        file_delete(file->path);
    free(file->path);
}

void recording_file_save(struct recording_file *file, struct profile *profile)
{
    struct error error;
    if (file->failed)
        return;
    file->is_new = false;
    if (!file->writer)
        file->writer = recording_writer_open(file->path, true, &error);
    file->failed = !file->writer || !recording_writer_flush(file->writer, profile, &error);
    if (file->failed)
        note("%s; recording stops, and what was saved is kept", error.message);
}

void recording_file_summarize(struct recording_file *file)
{
    struct mapped_file saved CLEANUP(mapped_file_deinit) = {0};
    struct profile profile CLEANUP(profile_deinit);
    profile_init(&profile);
    if (!mapped_file_init(&saved, file->path, NULL) || !recording_read(saved.bytes, &profile, NULL))
        return;
    profile_fold_async(&profile);
    // One write, rather than one for each cell of the tables.
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    fputc('\n', stderr);
    summary_write(&profile, stderr);
    struct buffer word AUTO_BUFFER = {0};
    text_append_shell_word(&word, file->path);
    fprintf(stderr, "\nNext: clrlens report %s%s\n", *file->path == '-' ? "-- " : "",
            buffer_text(&word));
    fflush(stderr);
}
