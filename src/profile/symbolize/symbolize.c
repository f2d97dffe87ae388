#include "profile/symbolize/job.h"

static int compare_sources(const void *left, const void *right)
{
    const struct profile_source *a = left, *b = right;
    return a->module != b->module ? compare_u64(a->module, b->module) : strcmp(a->file, b->file);
}

void search_path_add_programs(struct search_path *search, const struct profile *profile)
{
    array_each (module, profile->modules)
        if (module->identity.kind == MODULE_NATIVE)
            arrput(search->programs, module->path);
}

void profile_symbolize(struct profile *profile, const struct symbolize_options *options,
                       struct profile_symbols *symbols)
{
    *symbols = (struct profile_symbols){0};
    struct job job = {profile, options, symbols};
    search_path_init(&job.search, options->symbol_paths, arrlenu(options->symbol_paths));
    search_path_add_programs(&job.search, profile);
    if (options->detail >= SYMBOLS_SOURCES)
        job.finder =
            source_finder_new(&job.search, options->source_paths, arrlenu(options->source_paths));

    size_t count = arrlenu(profile->modules);
    AUTO_FREE struct batch *batches = xcalloc(count, sizeof *batches);
    array_each (frame, profile->frames)
        arrput(batches[profile->functions[frame->function].module].frames, frame);
    for (uint32_t i = 0; i < count; i++) {
        struct batch *batch = &batches[i];
        batch->index = i;
        batch->module = &profile->modules[i];
        arrput(symbols->missing, "");
        if (batch->module->identity.kind == MODULE_MANAGED)
            symbolize_managed(&job, batch);
        else if (batch->module->identity.kind == MODULE_NATIVE)
            symbolize_native(&job, batch);
        arrfree(batch->frames);
    }
    array_sort(symbols->sources, compare_sources);
    source_finder_free(job.finder);
    search_path_deinit(&job.search);
}

void profile_symbols_deinit(struct profile_symbols *symbols)
{
    arrfree(symbols->sources);
    arrfree(symbols->missing);
    arrfree(symbols->warnings);
}

const struct profile_source *profile_symbols_source(const struct profile_symbols *symbols,
                                                    uint32_t module, const char *file)
{
    struct profile_source key = {module, file};
    return symbols->sources ? bsearch(&key, symbols->sources, arrlenu(symbols->sources), sizeof key,
                                      compare_sources)
                            : NULL;
}
