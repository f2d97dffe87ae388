#include "profile/symbolize.h"

#include "base/pattern.h"
#include "base/text.h"
#include "os/folders.h"
#include "symbols/dwarf.h"
#include "symbols/managed_lines.h"
#include "symbols/native_image.h"
#include "symbols/native_pdb.h"
#include "symbols/source.h"
#include "symbols/source_link.h"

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

struct document_row {
    char *key;
    uint32_t value;
};

struct seen_file {
    const char *key; // the profile has one copy of each string, so the address will do
    bool value;
};

static bool is_asked_for(const struct job *job, const struct profile_frame *frame)
{
    const char *pattern = job->options->function;
    return !pattern || pattern_occurs(pattern, job->profile->functions[frame->function].name);
}

static void warn(struct job *job, const struct batch *batch, const char *words)
{
    AUTO_FREE char *warning = xasprintf("%s: %s", batch->module->name, words);
    arrput(job->symbols->warnings, profile_string(job->profile, warning));
}

static void note_missing(struct job *job, const struct batch *batch, const struct symbol_file *file)
{
    AUTO_BUFFER struct buffer words = {0};
    symbol_file_explain(file, &words);
    job->symbols->missing[batch->index] = profile_string(job->profile, buffer_text(&words));
    if (symbol_file_refusal(file))
        warn(job, batch, buffer_text(&words));
}

// One frame for each file whose source is asked for. The caller frees the stb_ds array.
static const struct profile_frame **frames_by_file(const struct job *job, const struct batch *batch)
{
    const struct profile_frame **firsts = NULL;
    struct seen_file *seen = NULL;
    for (size_t i = 0; job->options->detail >= SYMBOLS_SOURCES && i < arrlenu(batch->frames); i++) {
        const struct profile_frame *frame = batch->frames[i];
        if (!frame->line || hmgeti(seen, frame->file) >= 0 || !is_asked_for(job, frame))
            continue;
        hmput(seen, frame->file, true);
        arrput(firsts, frame);
    }
    hmfree(seen);
    return firsts;
}

static void add_source(struct job *job, const struct batch *batch,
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

static struct document_row *index_documents(const struct portable_pdb *pdb)
{
    struct document_row *rows = NULL;
    sh_new_arena(rows);
    AUTO_BUFFER struct buffer name = {0};
    for (uint32_t row = 1; pdb && row <= portable_pdb_document_count(pdb); row++) {
        buffer_truncate(&name, 0);
        if (portable_pdb_document_name(pdb, row, &name) && name.size)
            shput(rows, name.data, row);
    }
    return rows;
}

static void add_managed_sources(struct job *job, const struct batch *batch,
                                struct managed_lines *lines)
{
    AUTO_ARRAY const struct profile_frame **firsts = frames_by_file(job, batch);
    if (!firsts)
        return;
    const struct symbol_file *file = managed_lines_file(lines);
    const struct portable_pdb *pdb = file->path ? &file->pdb : NULL;
    struct document_row *documents = index_documents(pdb);
    array_each (first, firsts) {
        const struct profile_frame *frame = *first;
        struct source_request request = {frame->file, frame->file_hash, batch->module->path, pdb,
                                         shget(documents, frame->file)};
        CLEANUP(source_deinit) struct source source = {0};
        struct error error = {""};
        // Without a hash, a recording could have any file on this machine copied into a report.
        bool found = *request.hash ? source_find(job->finder, &request, &source, &error)
                                   : error_set(&error, "the PDB has no hash to check %s against",
                                               frame->file);
        add_source(job, batch, &request, found ? &source : NULL, error.message);
    }
    shfree(documents);
}

static void add_managed_lines(struct job *job, const struct batch *batch,
                              struct managed_lines *lines)
{
    bool wanted = false;
    array_each (frame, batch->frames) {
        // One line shows that the recorder had the PDB, so there is nothing more to learn.
        if ((*frame)->line)
            return;
        wanted |= job->profile->functions[(*frame)->function].token != 0;
    }
    if (!wanted)
        return;
    if (!managed_lines_file(lines)->path) {
        note_missing(job, batch, managed_lines_file(lines));
        return;
    }
    array_each (slot, batch->frames) {
        struct profile_frame *frame = *slot;
        uint32_t token = job->profile->functions[frame->function].token;
        struct source_line line;
        if (!managed_lines_find(lines, token, frame->il_offset, &line))
            continue;
        frame->file = profile_string(job->profile, line.file);
        frame->file_hash = profile_string(job->profile, line.file_hash);
        frame->line = line.line;
    }
}

static void symbolize_managed(struct job *job, const struct batch *batch)
{
    if (job->options->detail < SYMBOLS_LINES)
        return;
    const struct profile_module *module = batch->module;
    struct managed_lines *lines =
        managed_lines_new(&job->search, &module->identity, module->path, (struct span){0});
    add_managed_lines(job, batch, lines);
    add_managed_sources(job, batch, lines);
    managed_lines_free(lines);
}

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
        bool asked = is_asked_for(job, frame);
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
        if (job->options->detail >= SYMBOLS_LINES && is_asked_for(job, frame))
            frame->line = native_pdb_line(pdb, frame->address, &file);
        frame->file = profile_string(job->profile, buffer_text(&file));
    }
    native_pdb_close(pdb);
}

// DWARF has no hash of the source as a rule, so only the time can show that it was edited.
static void add_native_sources(struct job *job, const struct batch *batch, const char *debug_path)
{
    AUTO_ARRAY const struct profile_frame **firsts = frames_by_file(job, batch);
    array_each (first, firsts) {
        struct source_request request = {(*first)->file, "", batch->module->path};
        CLEANUP(source_deinit) struct source source = {0};
        struct error error = {""};
        bool found = source_find(job->finder, &request, &source, &error);
        if (found && strcmp(source.local_path, request.file) == 0 &&
            file_modified_time(request.file) > file_modified_time(debug_path))
            found = error_set(&error, "%s was changed after it was compiled", request.file);
        add_source(job, batch, &request, found ? &source : NULL, error.message);
    }
}

static bool wants_native_lines(const struct job *job, const struct batch *batch)
{
    for (size_t i = 0; job->options->detail >= SYMBOLS_LINES && i < arrlenu(batch->frames); i++) {
        if (is_asked_for(job, batch->frames[i]))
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

static void symbolize_native(struct job *job, const struct batch *batch)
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
        note_missing(job, batch, &file);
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

static int compare_sources(const void *left, const void *right)
{
    const struct profile_source *a = left, *b = right;
    return a->module != b->module ? compare_u64(a->module, b->module) : strcmp(a->file, b->file);
}

void profile_symbolize(struct profile *profile, const struct symbolize_options *options,
                       struct profile_symbols *symbols)
{
    *symbols = (struct profile_symbols){0};
    struct job job = {profile, options, symbols};
    search_path_init(&job.search, options->symbol_paths, arrlenu(options->symbol_paths));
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
