#include "profile/symbolize/job.h"
#include "symbols/managed_lines.h"

struct document_row {
    char *key;
    uint32_t value;
};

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
    AUTO_ARRAY const struct profile_frame **firsts = job_frames_by_file(job, batch);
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
        job_add_source(job, batch, &request, found ? &source : NULL, error.message);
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
        job_note_missing(job, batch, managed_lines_file(lines));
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

void symbolize_managed(struct job *job, const struct batch *batch)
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
