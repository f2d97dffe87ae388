#include "cli/image_options.h"

#include "base/table.h"

void image_options_init(struct image_options *options, const struct arguments *arguments)
{
    AUTO_ARRAY const char **pdb_folders = option_values(arguments, "lines");
    search_path_init(&options->pdb_search, pdb_folders, arrlenu(pdb_folders));
    options->lines_are_wanted = arrlenu(pdb_folders) > 0;
    options->references = option_values(arguments, "reference");
    array_each (folder, options->references)
        if (!folder_exists(*folder))
            usage_error(arguments, "--reference: there is no folder %s", *folder);
}

void image_options_deinit(struct image_options *options)
{
    search_path_deinit(&options->pdb_search);
    arrfree(options->references);
}

bool explain_missing_lines(const struct image_options *options, struct image_set *set)
{
    bool any_refused = false;
    array_each (item, set->images) {
        const struct set_image *file = *item;
        const struct symbol_file *pdb = file->lines ? managed_lines_file(file->lines) : NULL;
        if (!pdb || pdb->path || !(symbol_file_refusal(pdb) || options->lines_are_wanted))
            continue;
        AUTO_BUFFER struct buffer words = {0};
        symbol_file_explain(pdb, &words);
        note("%s has no lines: %s", file->path, buffer_text(&words));
        any_refused |= symbol_file_refusal(pdb) != NULL;
    }
    return !(any_refused && options->lines_are_wanted);
}
