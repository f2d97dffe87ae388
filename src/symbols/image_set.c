#include "symbols/image_set.h"

#include "base/table.h"
#include "base/text.h"
#include "formats/readytorun.h"
#include "os/folders.h"

static struct managed_image *find_assembly(void *context, const char *name);

// Takes over `path`.
static struct set_image *add_image(struct image_set *set, char *path)
{
    struct set_image *added = xcalloc(1, sizeof *added);
    added->path = path;
    arrput(set->images, added);
    return added;
}

static void open_image(struct image_set *set, struct set_image *file)
{
    file->image = managed_image_open(file->bytes, PE_FLAT,
                                     (struct image_resolver){find_assembly, set}, &file->error);
    if (file->image)
        return;
    struct pe_image pe;
    file->is_foreign = pe_init(&pe, file->bytes, PE_FLAT, NULL) ? !pe.directories[PE_CLI].rva
                                                                : !pe_has_signature(file->bytes);
    error_format_prefix(&file->error, "%s", file->path);
}

static struct set_image *open_file(struct image_set *set, char *path)
{
    struct set_image *file = add_image(set, path);
    if (mapped_file_init(&file->file, path, &file->error)) {
        file->bytes = file->file.bytes;
        open_image(set, file);
    }
    return file;
}

static void open_bundle(struct image_set *set)
{
    array_each (entry, set->bundle.entries) {
        // A composite image is not listed as an assembly.
        if (entry->type != BUNDLE_ASSEMBLY && !text_ends_with(entry->path, ".r2r.dll"))
            continue;
        struct set_image *file =
            add_image(set, xasprintf("%s/%s", set->bundle_file->path, entry->path));
        if (bundle_read(entry, &file->inflated, &file->bytes, &file->error))
            open_image(set, file);
        arrput(set->inputs, file);
        shput(set->names, entry->path, file);
    }
}

void image_set_init(struct image_set *set, const char *path, const char *const *references,
                    const struct search_path *pdb_search)
{
    *set = (struct image_set){.pdb_search = pdb_search};
    sh_new_strdup(set->names);
    arrput(set->folders, path_folder(path));
    array_each (folder, references)
        arrput(set->folders, xstrdup(*folder));

    struct set_image *file = open_file(set, xstrdup(path));
    if (file->is_foreign && bundle_is_present(file->bytes)) {
        file->is_foreign = false;
        if (bundle_init(&set->bundle, file->bytes, &file->error)) {
            set->bundle_file = file;
            open_bundle(set);
            return;
        }
        error_format_prefix(&file->error, "%s", path);
    }
    arrput(set->inputs, file);
    shput(set->names, path_file_name(path), file);
}

void image_set_deinit(struct image_set *set)
{
    array_each (item, set->images) {
        struct set_image *file = *item;
        managed_lines_free(file->lines);
        managed_image_close(file->image);
        buffer_deinit(&file->inflated);
        mapped_file_deinit(&file->file);
        free(file->path);
        free(file);
    }
    array_each (folder, set->folders)
        free(*folder);
    bundle_deinit(&set->bundle);
    arrfree(set->folders);
    arrfree(set->images);
    arrfree(set->inputs);
    shfree(set->names);
}

static struct set_image *find_file(struct image_set *set, const char *name)
{
    ptrdiff_t known = shgeti(set->names, name);
    if (known >= 0)
        return set->names[known].value;
    // The name comes from a file, and must not lead out of the folders.
    struct set_image *found = NULL;
    for (size_t i = 0; !found && name == path_file_name(name) && i < arrlenu(set->folders); i++) {
        char *path = folder_find_any_case(set->folders[i], name);
        found = path ? open_file(set, path) : NULL;
    }
    shput(set->names, name, found);
    return found;
}

static struct managed_image *find_assembly(void *context, const char *name)
{
    AUTO_FREE char *library = xasprintf("%s.dll", name);
    AUTO_FREE char *program = xasprintf("%s.exe", name);
    struct set_image *found = find_file(context, library);
    if (!found)
        found = find_file(context, program);
    return found ? found->image : NULL;
}

static const struct r2r_image *readable_code(struct set_image *file, struct error *error)
{
    if (!file->image) {
        error_format(error, "%s", file->error.message);
        return NULL;
    }
    const struct r2r_image *r2r = managed_image_readytorun(file->image, error);
    if (!r2r)
        error_format_prefix(error, "%s", file->path);
    return r2r;
}

struct set_image *image_set_code_holder(struct image_set *set, struct set_image *input,
                                        struct error *error)
{
    const struct r2r_image *r2r = readable_code(input, error);
    if (!r2r || !*r2r->owner_composite)
        return r2r ? input : NULL;
    struct set_image *composite = find_file(set, r2r->owner_composite);
    if (!composite)
        error_format(error, "%s: its code is in the composite image %s, which is not beside it",
                     input->path, r2r->owner_composite);
    return composite && readable_code(composite, error) ? composite : NULL;
}

static struct managed_lines *lines_of(struct image_set *set, struct set_image *file)
{
    // The PDBs of a single-file application lie beside it.
    if (!file->lines)
        file->lines =
            managed_lines_new(set->pdb_search, managed_image_identity(file->image),
                              set->bundle_file ? set->bundle_file->path : file->path, file->bytes);
    return file->lines;
}

bool image_set_find_line(struct image_set *set, const struct precompiled_code *code,
                         int32_t il_offset, struct source_line *line)
{
    if (!set->last_definer || set->last_definer->image != code->definer) {
        set->last_definer = NULL;
        array_each (file, set->images)
            if (code->definer && (*file)->image == code->definer)
                set->last_definer = *file;
    }
    return set->last_definer &&
           managed_lines_find(lines_of(set, set->last_definer), code->token, il_offset, line);
}
