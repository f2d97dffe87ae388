// What symbolizing managed modules and native ones have in common.
#pragma once

#include "profile/symbolize.h"
#include "symbols/search.h"
#include "symbols/source.h"

struct job {
    struct profile *profile;
    const struct symbolize_options *options;
    struct profile_symbols *symbols;
    struct search_path search;
    struct source_finder *finder;
};

// The frames of one module.
struct batch {
    uint32_t index;
    const struct profile_module *module;
    struct profile_frame **frames; // stb_ds array
};

// Whether the frame's function fits the pattern of the options.
bool job_wants(const struct job *job, const struct profile_frame *frame);
// Says which symbol file the module lacks, and warns of any that was refused.
void job_note_missing(struct job *job, const struct batch *batch, const struct symbol_file *file);
// One frame for each file whose source is asked for. The caller frees the stb_ds array.
const struct profile_frame **job_frames_by_file(const struct job *job, const struct batch *batch);
// `source` is NULL when it was not found, and `problem` then says why.
void job_add_source(struct job *job, const struct batch *batch,
                    const struct source_request *request, const struct source *source,
                    const char *problem);

void symbolize_managed(struct job *job, const struct batch *batch);
void symbolize_native(struct job *job, const struct batch *batch);
