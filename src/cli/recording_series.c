#include "cli/recording_series.h"

#include "base/text.h"
#include "os/file.h"

enum {
    MEBIBYTE = 1 << 20,
    DEFAULT_CAP = 256,
    HIGHEST_CAP = 1 << 24,
    FEWEST_FILES = 4 // that fit in the cap
};

struct finished_file {
    char *path;
    uint64_t size;
};

bool recording_series_init(struct recording_series *series, const struct arguments *arguments,
                           uint64_t interval, const char *program, struct error *error)
{
    *series = (struct recording_series){
        .interval = interval,
        .cap = option_number(arguments, "keep", 1, HIGHEST_CAP, DEFAULT_CAP) * MEBIBYTE,
        .folder = option_value(arguments, "output", NULL),
        .program = xstrdup(program)};
    if (!interval && option_given(arguments, "keep"))
        usage_error(arguments, "--keep needs --every");
    if (!interval)
        return recording_file_init(&series->file, arguments, program, error);
    if (series->folder &&
        (text_ends_with(series->folder, ".clens") || strcmp(series->folder, "-") == 0))
        usage_error(arguments, "with --every or --push there are many files, so -o names a folder");
    return (!series->folder || folder_create(series->folder, error)) &&
           recording_file_init_in(&series->file, series->folder, program, error);
}

void recording_series_deinit(struct recording_series *series)
{
    recording_file_deinit(&series->file);
    array_each (file, series->finished)
        free(file->path);
    arrfree(series->finished);
    free(series->program);
}

static uint64_t size_of(const struct recording_file *file)
{
    return file->writer ? recording_writer_size(file->writer) : 0;
}

void recording_series_save(struct recording_series *series, struct profile *profile)
{
    recording_file_save(&series->file, profile);
    while (arrlenu(series->finished) &&
           series->finished_size + size_of(&series->file) > series->cap) {
        file_delete(series->finished[0].path);
        series->finished_size -= series->finished[0].size;
        series->removed_count++;
        free(series->finished[0].path);
        arrdel(series->finished, 0);
    }
}

bool recording_series_file_is_full(const struct recording_series *series)
{
    return series->interval && size_of(&series->file) > series->cap / FEWEST_FILES;
}

void recording_series_advance(struct recording_series *series)
{
    struct finished_file finished = {xstrdup(series->file.path), size_of(&series->file)};
    arrput(series->finished, finished);
    series->finished_size += finished.size;
    recording_file_deinit(&series->file);
    struct error error;
    if (recording_file_init_in(&series->file, series->folder, series->program, &error))
        return;
    series->file.failed = true;
    note("%s; recording stops, and what was saved is kept", error.message);
}

void recording_series_summarize(struct recording_series *series)
{
    if (series->interval)
        note("recordings kept in %s: %zu; removed to stay within --keep: %zu; the last follows",
             series->folder ? series->folder : "this folder", arrlenu(series->finished) + 1,
             series->removed_count);
    recording_file_summarize(&series->file);
}
