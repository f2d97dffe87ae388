// Chooses the modules to cover, and keeps account of those that it passes over.
#include "recorder/instrument/cover.h"

#include "base/pattern.h"
#include "base/text.h"
#include "formats/metadata_query.h"
#include "os/folder_listing.h"
#include "os/folders.h"
#include "recorder/instrument/app_settings.h"

enum {
    DOCUMENTS_SAMPLED = 24 // to learn whether a module was built from source on this machine
};

static bool is_own_folder(const struct cover *cover, const char *folder)
{
    array_each (known, cover->own_folders)
        if (strcmp(*known, folder) == 0)
            return true;
    return false;
}

static void add_own_folder(struct cover *cover, const char *module_path)
{
    AUTO_FREE char *folder = path_folder(module_path);
    if (!is_own_folder(cover, folder))
        arrput(cover->own_folders, xstrdup(folder));
}

static void pass_over(struct cover *cover, const struct guest_module *module, const char *why,
                      enum ownership ownership)
{
    arrput(cover->passed_over, ((struct passed_module){xstrdup(module->name), xstrdup(module->home),
                                                       xstrdup(why), ownership}));
}

void cover_leave_out(struct cover *cover, const struct guest_module *module, const char *why)
{
    pass_over(cover, module, why, OWNERSHIP_IRRELEVANT);
}

static bool is_test_assembly(const struct metadata *metadata)
{
    static const char *const frameworks[] = {
        "xunit.core",      "xunit.v3.core",
        "nunit.framework", "MSTest.TestFramework",
        "TUnit.Core",      "Microsoft.VisualStudio.TestPlatform.TestFramework"};
    for (uint32_t row = 1; row <= metadata_row_count(metadata, TABLE_ASSEMBLY_REF); row++)
        for (size_t i = 0; i < COUNT_OF(frameworks); i++)
            if (strcmp(metadata_get_string(metadata, row, COLUMN_ASSEMBLY_REF_NAME),
                       frameworks[i]) == 0)
                return true;
    return false;
}

// Source that is embedded or was downloaded does not make a module the user's own.
static bool has_local_source(struct cover *cover, const struct guest_module *module,
                             const struct portable_pdb *pdb)
{
    uint32_t count = portable_pdb_document_count(pdb);
    for (uint32_t document = 1; document <= count; document += 1 + count / DOCUMENTS_SAMPLED) {
        AUTO_BUFFER struct buffer name = {0};
        AUTO_BUFFER struct buffer hash = {0};
        portable_pdb_document_name(pdb, document, &name);
        portable_pdb_document_hash(pdb, document, &hash);
        if (path_is_local(buffer_text(&name)) && file_exists(buffer_text(&name)))
            return true;
        struct source_request request = {buffer_text(&name), buffer_text(&hash), module->home};
        struct source source;
        if (source_find(cover->session->sources, &request, &source, NULL)) {
            bool is_local = source.origin == SOURCE_LOCAL;
            source_deinit(&source);
            if (is_local)
                return true;
        }
    }
    return false;
}

static char *explain_missing_pdb(const struct guest_module *module)
{
    const struct module_identity *identity = managed_image_identity(module->image);
    if (!*identity->pdb_id)
        return xstrdup("it was built without a PDB; build it with DebugType=portable");
    if (!identity->pdb_is_portable)
        return xstrdup("it has a Windows PDB; build it with DebugType=portable");
    const struct symbol_attempt *refusal = symbol_file_refusal(&module->symbols);
    if (refusal)
        return xasprintf("%s cannot be used, as %s", refusal->place, refusal->reason);
    return xasprintf("%s was not found; see --symbol-path", path_file_name(identity->pdb_path));
}

// What an assembly whose PDB is missing tells of itself. Packages nearly always name a PDB, and
// those that do not are mostly signed.
static enum ownership ownership_without_pdb(const struct guest_module *module)
{
    const struct module_identity *identity = managed_image_identity(module->image);
    AUTO_FREE char *build_folder = path_folder(identity->pdb_path);
    if (symbol_file_refusal(&module->symbols) ||
        (path_is_local(identity->pdb_path) && folder_exists(build_folder)))
        return OWNERSHIP_BUILT_HERE;
    bool is_signed = metadata_get_blob(module->metadata, 1, COLUMN_ASSEMBLY_PUBLIC_KEY).size > 0;
    return *identity->pdb_id || is_signed ? OWNERSHIP_UNLIKELY : OWNERSHIP_LIKELY;
}

// A copy that was loaded from bytes, or from a folder with no PDBs, is still the user's assembly.
static const struct portable_pdb *find_pdb(struct cover *cover, struct guest_module *module)
{
    const struct search_path *search = &cover->session->search;
    if (!guest_module_pdb(module, search) && !module->is_platform)
        array_each (folder, cover->own_folders)
            if (guest_module_try_home(module, search, *folder))
                break;
    return guest_module_pdb(module, search);
}

bool cover_wants(struct instrumenter *self, struct guest_module *module)
{
    struct cover *cover = (struct cover *)self;
    struct instrument_session *session = cover->session;
    bool is_included = !session->includes, is_named = false;
    array_each (pattern, session->includes)
        if (name_pattern_fits_assembly(pattern, module->name)) {
            is_included = true;
            is_named |= name_pattern_names_assembly(pattern);
        }
    bool is_excluded = name_patterns_match_assembly(session->excludes, module->name);
    // An assembly of translated resources has no methods, and so no PDB.
    if ((module->is_installed && !is_named) ||
        !metadata_row_count(module->metadata, TABLE_METHOD_DEF))
        return false;

    const struct portable_pdb *pdb = find_pdb(cover, module);
    bool is_own = pdb && has_local_source(cover, module, pdb);
    if (module->is_platform && !is_named && !is_own)
        return false;
    if (is_own && path_file_name(module->path) != module->path)
        add_own_folder(cover, module->path);
    if (!is_included)
        return false;

    if (is_excluded) {
        cover_leave_out(cover, module, "--exclude leaves it out");
    } else if (!is_named && !cover->includes_tests && is_test_assembly(module->metadata)) {
        cover_leave_out(cover, module, "it is a test assembly; see --include-tests");
    } else if (metadata_find_attribute(module->metadata, token_of(TABLE_ASSEMBLY, 1), NULL,
                                       "ExcludeFromCodeCoverageAttribute")) {
        cover_leave_out(cover, module, "it is marked [ExcludeFromCodeCoverage]");
    } else if (!pdb) {
        AUTO_FREE char *why = explain_missing_pdb(module);
        pass_over(cover, module, why, ownership_without_pdb(module));
    } else if (!is_named && !is_own) {
        pass_over(cover, module, "its source is not on this machine; see --source-path",
                  OWNERSHIP_UNLIKELY);
    } else {
        return true;
    }
    return false;
}

struct folder_visit {
    struct instrument_session *session;
    const char *folder;
};

static void offer_neighbour(void *context, const char *name)
{
    const struct folder_visit *visit = context;
    AUTO_FREE char *path = xasprintf("%s/%s", visit->folder, name);
    if (pattern_matches("*.dll", name))
        instrument_session_offer_file(visit->session, path);
}

static bool lies_in(const char *folder, const char *root)
{
    return root && text_starts_with(folder, root) && strchr("/\\", folder[strlen(root)]);
}

static bool is_covered(const struct cover *cover, const char *name)
{
    array_each (module, cover->modules)
        if (module->guest->is_wanted && strcmp(module->guest->name, name) == 0)
            return true;
    return false;
}

// A build lists its projects. But so does that of any tool which the command may have run, so the
// list counts only beside the user's other assemblies, or below the working folder.
static void find_missed(struct cover *cover)
{
    AUTO_FREE char *working = folder_working();
    struct {
        char *key;
        struct assembly_origins *value;
    } *folders = NULL;
    sh_new_arena(folders);
    array_each (module, cover->passed_over) {
        if (module->ownership == OWNERSHIP_IRRELEVANT || is_covered(cover, module->name))
            continue;
        AUTO_FREE char *folder = path_folder(module->path);
        if (!is_own_folder(cover, folder) && !lies_in(folder, working)) {
            module->is_missed = module->ownership == OWNERSHIP_BUILT_HERE;
            continue;
        }
        if (shgeti(folders, folder) < 0)
            shput(folders, folder, assembly_origins_read(folder));
        struct assembly_origins *origins = shget(folders, folder);
        enum assembly_origin origin = shget(origins, path_file_name(module->path));
        // Packages also bring files that the list leaves out, such as test adapters.
        enum ownership enough = shlen(origins) ? OWNERSHIP_BUILT_HERE : OWNERSHIP_LIKELY;
        module->is_missed =
            origin == ORIGIN_PROJECT || (origin == ORIGIN_UNLISTED && module->ownership >= enough);
    }
    for (ptrdiff_t i = 0; i < shlen(folders); i++)
        shfree(folders[i].value);
    shfree(folders);
}

// The user's assemblies that were never loaded count too, or else a library with no tests at all
// would not lower the total.
void cover_finish_choosing(struct cover *cover)
{
    for (size_t i = 0; i < arrlenu(cover->own_folders); i++) {
        struct folder_visit visit = {cover->session, cover->own_folders[i]};
        folder_each_name(visit.folder, offer_neighbour, &visit);
    }
    find_missed(cover);
}
