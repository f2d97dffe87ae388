#include "recorder/instrument/module.h"

#include "base/text.h"
#include "formats/readytorun.h"

enum {
    CODE_TYPE_MASK = 3,
    CODE_TYPE_IL = 0
};

static void open_image(struct guest_module *module)
{
    module->image = managed_image_open(module->bytes, PE_FLAT, (struct image_resolver){0}, NULL);
    if (module->image) {
        module->metadata = managed_image_metadata(module->image);
        module->name = managed_image_name(module->image);
    }
}

struct guest_module *guest_module_open(const char *path, struct span bytes)
{
    struct guest_module *module = xcalloc(1, sizeof *module);
    *module = (struct guest_module){xstrdup(path), xstrdup(path), bytes, .plan_file = OS_NO_FILE};
    open_image(module);
    if (module->image && *module->name)
        return module;
    guest_module_close(module);
    return NULL;
}

static void close_image(struct guest_module *module)
{
    if (module->symbols_sought)
        symbol_file_deinit(&module->symbols);
    module->symbols_sought = false;
    if (module->image)
        managed_image_close(module->image);
}

void guest_module_close(struct guest_module *module)
{
    if (!module)
        return;
    close_image(module);
    for (ptrdiff_t i = 0; i < hmlen(module->refusals); i++)
        free(module->refusals[i].value);
    hmfree(module->refusals);
    shared_memory_deinit(&module->plan);
    os_file_close(module->plan_file);
    free(module->owned_bytes);
    free(module->path);
    free(module->home);
    free(module);
}

// The length of ROOT/ in ROOT/shared/Microsoft.NETCore.App/VERSION, or 0 for a self-contained app.
static size_t installation_length(const char *runtime_folder)
{
    const char *name = runtime_folder ? strstr(runtime_folder, "Microsoft.NETCore.App") : NULL;
    size_t length = name ? (size_t)(name - runtime_folder) : 0;
    return length > strlen("shared/") ? length - strlen("shared/") : 0;
}

// Precompiled code lists the MVID of each assembly that it was compiled with, and zeros for others.
static bool is_bound_to_others(const struct guest_module *module, const struct r2r_image *code)
{
    static const uint8_t zeros[PE_GUID_SIZE];
    struct span own = metadata_get_guid(module->metadata, 1, COLUMN_MODULE_MVID);
    struct cursor mvids = cursor_of(r2r_section(code, R2R_MANIFEST_MVIDS));
    while (cursor_remaining(&mvids) >= PE_GUID_SIZE) {
        struct span mvid = cursor_bytes(&mvids, PE_GUID_SIZE);
        if (!span_equal(mvid, own) && !span_equal(mvid, span_of(zeros, sizeof zeros)))
            return true;
    }
    return false;
}

static bool has_platform_name(const struct guest_module *module)
{
    return text_starts_with(module->name, "System.") ||
           text_starts_with(module->name, "Microsoft.");
}

void guest_module_classify(struct guest_module *module, const char *runtime_folder)
{
    size_t root = installation_length(runtime_folder);
    module->is_installed = root && strncmp(module->path, runtime_folder, root) == 0 &&
                           (text_starts_with(module->path + root, "shared") ||
                            text_starts_with(module->path + root, "sdk"));
    module->is_platform = root ? module->is_installed : has_platform_name(module);
    const struct r2r_image *code =
        module->is_installed ? NULL : managed_image_readytorun(module->image, NULL);
    module->holds_copies = code && ((code->flags & R2R_FLAG_COMPONENT) ||
                                    (!module->is_platform && is_bound_to_others(module, code)));
}

void guest_module_keep(struct guest_module *module)
{
    close_image(module);
    module->owned_bytes = xrealloc(NULL, module->bytes.size);
    module->bytes.data = memcpy(module->owned_bytes, module->bytes.data, module->bytes.size);
    open_image(module);
}

const struct portable_pdb *guest_module_pdb(struct guest_module *module,
                                            const struct search_path *search)
{
    if (!module->symbols_sought)
        symbol_file_find(&module->symbols, search, managed_image_identity(module->image),
                         module->home, module->bytes);
    module->symbols_sought = true;
    return module->symbols.path ? &module->symbols.pdb : NULL;
}

bool guest_module_try_home(struct guest_module *module, const struct search_path *search,
                           const char *folder)
{
    const struct module_identity *identity = managed_image_identity(module->image);
    AUTO_FREE char *pdb = xasprintf("%s/%s", folder, path_file_name(identity->pdb_path));
    if (!file_exists(pdb))
        return false;
    AUTO_FREE char *home = xasprintf("%s/%s.dll", folder, module->name);
    struct symbol_file symbols;
    if (!symbol_file_find(&symbols, search, identity, home, module->bytes)) {
        symbol_file_deinit(&symbols);
        return false;
    }
    symbol_file_deinit(&module->symbols);
    module->symbols = symbols;
    free(module->home);
    module->home = xstrdup(home);
    return true;
}

bool guest_module_source(const struct guest_module *module, struct source_finder *finder,
                         uint32_t document, struct source *source)
{
    const struct portable_pdb *pdb = &module->symbols.pdb;
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer hash = {0};
    portable_pdb_document_name(pdb, document, &name);
    portable_pdb_document_hash(pdb, document, &hash);
    struct source_request request = {buffer_text(&name), buffer_text(&hash), module->home, pdb,
                                     document};
    return source_find(finder, &request, source, NULL);
}

struct span guest_module_body(const struct guest_module *module, uint32_t method)
{
    uint32_t flags = metadata_get(module->metadata, method, COLUMN_METHOD_DEF_IMPL_FLAGS);
    uint32_t rva = metadata_get(module->metadata, method, COLUMN_METHOD_DEF_RVA);
    return pe_bytes_from(managed_image_pe(module->image),
                         (flags & CODE_TYPE_MASK) == CODE_TYPE_IL ? rva : 0);
}

void guest_module_method_name(const struct guest_module *module, uint32_t method,
                              struct buffer *name)
{
    buffer_truncate(name, 0);
    name_method(module->metadata, method, NO_TYPE_ARGUMENTS, NO_TYPE_ARGUMENTS, name);
}

void guest_module_refuse(struct guest_module *module, uint32_t method, const char *reason)
{
    if (hmgeti(module->refusals, method) < 0)
        hmput(module->refusals, method, xstrdup(reason));
}

const char *guest_module_refusal(struct guest_module *module, uint32_t method)
{
    const char *reason = hmget(module->refusals, method);
    if (!reason && module->plan.data && module->offers && !module->loads)
        return "its process could not take the module's new code";
    return reason;
}
