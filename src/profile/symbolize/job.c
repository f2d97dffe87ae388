#include "profile/symbolize/job.h"

#include "symbols/source_link.h"

struct seen_file {
    const char *key; // the profile has one copy of each string, so the address will do
    bool value;
};

bool job_wants(const struct job *job, const struct profile_frame *frame)
{
    const char *pattern = job->options->function;
    return !pattern || profile_function_fits(&job->profile->functions[frame->function], pattern);
}

static void warn(struct job *job, const struct batch *batch, const char *words)
{
    AUTO_FREE char *warning = xasprintf("%s: %s", batch->module->name, words);
    arrput(job->symbols->warnings, profile_string(job->profile, warning));
}

void job_note_missing(struct job *job, const struct batch *batch, const struct symbol_file *file)
{
    AUTO_BUFFER struct buffer words = {0};
    symbol_file_explain(file, &words);
    job->symbols->missing[batch->index] = profile_string(job->profile, buffer_text(&words));
    if (symbol_file_refusal(file))
        warn(job, batch, buffer_text(&words));
}

const struct profile_frame **job_frames_by_file(const struct job *job, const struct batch *batch)
{
    const struct profile_frame **firsts = NULL;
    struct seen_file *seen = NULL;
    for (size_t i = 0; job->options->detail >= SYMBOLS_SOURCES && i < arrlenu(batch->frames); i++) {
        const struct profile_frame *frame = batch->frames[i];
        if (!frame->line || hmgeti(seen, frame->file) >= 0 || !job_wants(job, frame))
            continue;
        hmput(seen, frame->file, true);
        arrput(firsts, frame);
    }
    hmfree(seen);
    return firsts;
}

void job_add_source(struct job *job, const struct batch *batch,
                    const struct source_request *request, const struct source *source,
                    const char *problem)
{
    static const char *const origins[] = {
        [SOURCE_LOCAL] = "local", [SOURCE_EMBEDDED] = "embedded", [SOURCE_LINK] = "source link"};
    struct profile *profile = job->profile;
    AUTO_BUFFER struct buffer link = {0};
    if (!source && request->pdb && *request->hash)
        source_link_url(portable_pdb_source_link(request->pdb), request->file, &link, NULL);
    struct profile_source row = {
        .module = batch->index,
        .file = request->file,
        .text = source ? arena_copy(&profile->arena, buffer_span(&source->text)) : NULL,
        .origin = !source          ? ""
                  : *request->hash ? origins[source->origin]
                                   : "local, unchecked",
        .problem = profile_string(profile, problem),
        .hash = profile_string(profile, request->hash),
        .link = profile_string(profile, buffer_text(&link)),
    };
    arrput(job->symbols->sources, row);
}
