#include "base/text.h"
#include "os/folders.h"
#include "profile/symbolize/job.h"
#include "symbols/dwarf.h"
#include "symbols/native_image.h"
#include "symbols/native_pdb.h"

// The recorder calls a function with no symbol "libfoo.so+0x1a40".
static bool is_nameless(const struct job *job, const struct batch *batch,
                        const struct profile_frame *frame)
{
    const char *name = job->profile->functions[frame->function].name;
    return text_starts_with(name, batch->module->name) &&
           text_starts_with(name + strlen(batch->module->name), "+0x");
}

static bool wants_native_names(const struct job *job, const struct batch *batch)
{
    array_each (frame, batch->frames) {
        if (is_nameless(job, batch, *frame))
            return true;
    }
    return false;
}

static void rename_frame(struct job *job, const struct batch *batch, struct profile_frame *frame,
                         const struct buffer *name)
{
    frame->function =
        profile_function(job->profile, &(struct profile_function){buffer_text(name), batch->index});
}

static void add_native_names(struct job *job, const struct batch *batch, struct span debug_file)
{
    struct native_image *image = native_image_open(debug_file);
    AUTO_BUFFER struct buffer name = {0};
    array_each (slot, batch->frames) {
        struct profile_frame *frame = *slot;
        buffer_truncate(&name, 0);
        if (image && is_nameless(job, batch, frame) &&
            native_image_name(image, frame->address, &name))
            rename_frame(job, batch, frame, &name);
    }
    native_image_close(image);
}

static void add_native_lines(struct job *job, const struct batch *batch, const char *path)
{
    struct error error;
    struct dwarf_lines *lines = dwarf_lines_open(path, &error);
    if (!lines) {
        job->symbols->missing[batch->index] = profile_string(job->profile, error.message);
        return;
    }
    AUTO_BUFFER struct buffer file = {0};
    array_each (slot, batch->frames) {
        struct profile_frame *frame = *slot;
        buffer_truncate(&file, 0);
        bool asked = job_wants(job, frame);
        frame->line = asked ? dwarf_lines_find(lines, frame->address, &file) : 0;
        frame->file = profile_string(job->profile, buffer_text(&file));
    }
    dwarf_lines_close(lines);
}

static void add_from_native_pdb(struct job *job, const struct batch *batch, const char *path)
{
    struct error error;
    struct native_pdb *pdb = native_pdb_open(batch->module->path, path, &error);
    if (!pdb) {
        job->symbols->missing[batch->index] = profile_string(job->profile, error.message);
        return;
    }
    array_each (slot, batch->frames) {
        struct profile_frame *frame = *slot;
        AUTO_BUFFER struct buffer name = {0};
        AUTO_BUFFER struct buffer file = {0};
        if (is_nameless(job, batch, frame) && native_pdb_name(pdb, frame->address, &name))
            rename_frame(job, batch, frame, &name);
        if (job->options->detail >= SYMBOLS_LINES && job_wants(job, frame))
            frame->line = native_pdb_line(pdb, frame->address, &file);
        frame->file = profile_string(job->profile, buffer_text(&file));
    }
    native_pdb_close(pdb);
}

// DWARF has no hash of the source as a rule, so only the time can show that it was edited.
static void add_native_sources(struct job *job, const struct batch *batch, const char *debug_path)
{
    AUTO_ARRAY const struct profile_frame **firsts = job_frames_by_file(job, batch);
    array_each (first, firsts) {
        struct source_request request = {(*first)->file, "", batch->module->path};
        CLEANUP(source_deinit) struct source source = {0};
        struct error error = {""};
        bool found = source_find(job->finder, &request, &source, &error);
        if (found && strcmp(source.local_path, request.file) == 0 &&
            file_modified_time(request.file) > file_modified_time(debug_path))
            found = error_set(&error, "%s was changed after it was compiled", request.file);
        job_add_source(job, batch, &request, found ? &source : NULL, error.message);
    }
}

static bool wants_native_lines(const struct job *job, const struct batch *batch)
{
    for (size_t i = 0; job->options->detail >= SYMBOLS_LINES && i < arrlenu(batch->frames); i++) {
        if (job_wants(job, batch->frames[i]))
            return true;
    }
    return false;
}

// With no build ID, only the time can show that the file is still the one that ran.
static bool was_replaced(const struct job *job, const struct profile_module *module)
{
    const struct profile_info *info = &job->profile->info;
    return !*module->identity.id && !has_native_pdb(&module->identity) &&
           file_modified_time(module->path) > info->start_unix_ns;
}

void symbolize_native(struct job *job, const struct batch *batch)
{
    const struct profile_module *module = batch->module;
    if (!wants_native_names(job, batch) && !wants_native_lines(job, batch))
        return;
    if (was_replaced(job, module)) {
        job->symbols->missing[batch->index] = "it has no build ID, and changed after the recording";
        return;
    }
    CLEANUP(symbol_file_deinit) struct symbol_file file;
    if (!symbol_file_find(&file, &job->search, &module->identity, module->path, (struct span){0})) {
        job_note_missing(job, batch, &file);
        return;
    }
    bool is_pdb = has_native_pdb(&module->identity);
    if (is_pdb)
        add_from_native_pdb(job, batch, file.path);
    else
        add_native_names(job, batch, file.bytes);
    if (!wants_native_lines(job, batch))
        return;
    if (!is_pdb)
        add_native_lines(job, batch, file.path);
    if (!*job->symbols->missing[batch->index])
        add_native_sources(job, batch, file.path);
}
