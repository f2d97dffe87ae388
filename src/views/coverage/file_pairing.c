#include "views/coverage/file_pairing.h"

#include "base/spelling.h"
#include "base/text.h"
#include "os/file.h"
#include "symbols/source.h"

static bool may_have_same_name(const struct coverage_file *a, const struct coverage_file *b)
{
    return may_be_respelled(path_file_name(a->path), path_file_name(b->path));
}

// Without a checksum to settle it, two names in a script other than Latin are just two names.
static bool has_likely_same_name(const struct coverage_file *a, const struct coverage_file *b)
{
    const char *first = path_file_name(a->path), *second = path_file_name(b->path);
    return strcmp(first, second) == 0 || is_decomposed(first) != is_decomposed(second);
}

// Only the text can show that two checksums differ by no more than line ends or a BOM.
static bool is_same_version(const struct coverage_file *a, const struct coverage_file *b)
{
    if (strcmp(a->checksum, b->checksum) == 0)
        return true;
    const struct search_path no_cache = {0};
    struct source_finder *finder = source_finder_new(&no_cache, NULL, 0);
    struct source first, second = {0};
    bool is_same =
        (source_find(finder, &(struct source_request){a->path, a->checksum, ""}, &first, NULL) ||
         source_find(finder, &(struct source_request){b->path, a->checksum, ""}, &first, NULL)) &&
        source_find(finder, &(struct source_request){first.local_path, b->checksum, ""}, &second,
                    NULL) &&
        span_equal(buffer_span(&first.text), buffer_span(&second.text));
    source_deinit(&first);
    source_deinit(&second);
    source_finder_free(finder);
    return is_same;
}

// The one file with this name and text, unless both are here and so are simply two files.
static uint32_t only_twin(const struct coverage_file *files, size_t count,
                          const struct coverage_file *file)
{
    uint32_t twin = NO_ROW;
    for (uint32_t i = 0; *file->checksum && i < count; i++) {
        if (strcmp(files[i].checksum, file->checksum) != 0 || !may_have_same_name(&files[i], file))
            continue;
        if (twin != NO_ROW)
            return NO_ROW;
        twin = i;
    }
    return twin != NO_ROW && file_exists(files[twin].path) && file_exists(file->path) ? NO_ROW
                                                                                      : twin;
}

uint32_t pair_file(struct coverage_merger *merger, size_t known_files,
                   const struct coverage_file *file, uint32_t by_methods)
{
    struct coverage *coverage = merger->coverage;
    uint32_t index = merger_find_file(merger, file->path);
    if (index != NO_ROW)
        return is_same_version(&coverage->files[index], file) ? index : NO_ROW;

    if (by_methods != NO_ROW && may_have_same_name(&coverage->files[by_methods], file)) {
        const struct coverage_file *known = &coverage->files[by_methods];
        if (is_same_version(known, file))
            index = by_methods;
        else if (has_likely_same_name(known, file) &&
                 (!file_exists(known->path) || !file_exists(file->path)))
            return NO_ROW;
    } else {
        index = only_twin(coverage->files, known_files, file);
    }
    if (index == NO_ROW)
        return merger_file(merger, file->path, file->checksum);
    if (!file_exists(coverage->files[index].path) && file_exists(file->path))
        coverage->files[index].path = coverage_string(coverage, file->path);
    return index;
}
