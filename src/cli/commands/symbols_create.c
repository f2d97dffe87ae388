#include "base/pattern.h"
#include "base/table.h"
#include "base/text.h"
#include "cli/image_options.h"
#include "formats/code_symbols.h"
#include "os/folder_listing.h"
#include "symbols/symbol_files.h"

struct job {
    struct image_options options;
    enum symbol_format format;
    const char *output;
    struct {
        char *key;
        bool value;
    } * done; // stb_ds table of the images' paths
    size_t found;
    bool failed;
};

static void fail(struct job *job, const struct error *error)
{
    report_error(error);
    job->failed = true;
}

static bool has_lines(const char *pdb_path)
{
    CLEANUP(mapped_file_deinit) struct mapped_file pdb = {0};
    return mapped_file_init(&pdb, pdb_path, NULL) && windows_pdb_has_lines(pdb.bytes);
}

static bool create(struct job *job, struct image_set *set, struct set_image *file,
                   struct error *error)
{
    CLEANUP(made_symbols_deinit) struct made_symbols made;
    if (!made_symbols_init(&made, set, file, job->format, error))
        return false;
    AUTO_FREE char *path = xasprintf("%s/%s", job->output, made.key);
    AUTO_FREE char *folder = path_folder(path);
    AUTO_BUFFER struct buffer shown = {0};
    text_append_printable(&shown, path);
    if (job->format == SYMBOLS_PDB && !made.methods_with_lines && has_lines(path)) {
        note("%s: kept the PDB that was there, since a new one would have no lines", file->path);
    } else {
        if (!folder_create(folder, error) || !file_write(path, buffer_span(&made.contents), error))
            return false;
        if (job->format == SYMBOLS_PDB)
            note("%s: %u methods, %u with lines", file->path, made.method_count,
                 made.methods_with_lines);
        else
            note("%s: %u methods", file->path, made.method_count);
    }
    if (made.methods_with_tokens)
        note("%s: the names of %u methods need assemblies that are missing or from another "
             "build; give their folder with --reference",
             file->path, made.methods_with_tokens);
    puts(shown.data);
    return true;
}

static bool has_no_code(const struct set_image *file)
{
    return file->image ? managed_image_native_header(file->image)->status == R2R_IL_ONLY
                       : file->is_foreign;
}

// In a folder or a bundle, files with no precompiled code are passed over.
static void create_for_file(struct job *job, const char *path, bool is_in_folder)
{
    CLEANUP(image_set_deinit) struct image_set set;
    image_set_init(&set, path, job->options.references, &job->options.pdb_search);
    size_t found_before = job->found;
    array_each (input, set.inputs) {
        if ((is_in_folder || set.bundle_file) && has_no_code(*input))
            continue;
        job->found++;
        struct error error;
        struct set_image *file = image_set_code_holder(&set, *input, &error);
        if (file && shgeti(job->done, file->path) >= 0)
            continue;
        if (file)
            shput(job->done, file->path, true);
        if (!file || !create(job, &set, file, &error))
            fail(job, &error);
    }
    job->failed |= !explain_missing_lines(&job->options, &set);
    if (job->found == found_before && !is_in_folder) {
        note("%s: no assembly of this single-file application has precompiled code", path);
        job->failed = true;
    }
}

static void create_for_folder(struct job *job, const char *folder)
{
    AUTO_ARRAY char **paths = NULL;
    struct error error;
    bool listed = folder_list_files(folder, &paths, &error);
    size_t found_before = job->found;
    array_each (path, paths) {
        if (pattern_matches("*.dll", *path) || pattern_matches("*.exe", *path))
            create_for_file(job, *path, true);
        free(*path);
    }
    if (listed && job->found == found_before)
        listed = error_set(&error, "%s: no .dll or .exe file in this folder has precompiled code",
                           folder);
    if (!listed)
        fail(job, &error);
}

static int run(const struct arguments *arguments)
{
    bool is_map = !strcmp(option_value(arguments, "format", "pdb"), "r2rmap");
    struct job job = {.format = is_map ? SYMBOLS_R2RMAP : SYMBOLS_PDB,
                      .output = option_value(arguments, "output", "")};
    if (!*job.output || !strcmp(job.output, "-"))
        usage_error(arguments, "give the folder for the symbol files with -o");
    if (is_map && option_given(arguments, "lines"))
        usage_error(arguments, "an r2rmap cannot hold lines: drop --lines, or use --format pdb");
    image_options_init(&job.options, arguments);
    sh_new_strdup(job.done);
    for (char **path = arguments->operands; *path; path++) {
        if (folder_exists(*path))
            create_for_folder(&job, *path);
        else
            create_for_file(&job, *path, false);
    }
    shfree(job.done);
    image_options_deinit(&job.options);
    return job.failed ? EXIT_ERROR : 0;
}

const struct command symbols_create_command = {
    .name = "symbols create",
    .summary = "Write symbol files for precompiled images",
    .operands = "IMAGE... -o DIR",
    .description =
        "Writes a Windows PDB (X.ni.pdb) or a perf map (X.ni.r2rmap) for each ReadyToRun image, "
        "for other profilers and debuggers; clrlens itself needs neither. IMAGE is an assembly, "
        "a composite image, a single-file application or a folder, built for any system and "
        "processor. The files go into DIR, laid out as a symbol store, and their paths to "
        "standard output. A PDB has lines when the assembly's own PDB is embedded, beside it, or "
        "given by --lines.",
    .options =
        (const struct option_spec[]){
            {"output", 'o', "DIR", "the folder to write to"},
            {"format", 0, "pdb|r2rmap", "the kind of symbol file (default: pdb)"},
            LINES_OPTION,
            REFERENCE_OPTION,
            {0},
        },
    .examples =
        (const struct example[]){
            {"clrlens symbols create publish/ -o symbols",
             "Write a PDB for each image in a folder"},
            {"clrlens symbols create App.dll --lines obj/Release -o symbols",
             "Take lines from a PDB in another folder"},
            {0},
        },
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
