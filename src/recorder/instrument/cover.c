#include "recorder/instrument/cover.h"

#include "base/pattern.h"
#include "base/text.h"
#include "os/folder_listing.h"
#include "os/folders.h"
#include "recorder/instrument/arena_reader.h"

enum {
    DOCUMENTS_SAMPLED = 24 // to learn whether a module was built from source on this machine
};

void pattern_list_add(struct pattern_list *list, const char *pattern, bool may_match_nothing)
{
    arrput(list->patterns, pattern);
    arrput(list->matched, may_match_nothing);
}

static void add_once(char ***texts, char *text)
{
    array_each (known, *texts)
        if (strcmp(*known, text) == 0) {
            free(text);
            return;
        }
    arrput(*texts, text);
}

static bool pass_over(struct cover *cover, const struct guest_module *module, const char *why)
{
    add_once(&cover->passed_over, xasprintf("%s: %s", module->name, why));
    return false;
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

static const char *explain_missing_pdb(const struct guest_module *module)
{
    const struct module_identity *identity = managed_image_identity(module->image);
    if (!*identity->pdb_id)
        return "it was built without a PDB";
    if (!identity->pdb_is_portable)
        return "it has a Windows PDB; build it with DebugType=portable";
    array_each (attempt, module->symbols.attempts)
        if (attempt->outcome != ATTEMPT_ABSENT)
            return attempt->reason;
    return "its PDB was not found";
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

static bool wants(struct instrumenter *self, struct guest_module *module)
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
    if (module->is_installed && !is_named)
        return false;

    const struct portable_pdb *pdb = find_pdb(cover, module);
    bool is_own = pdb && has_local_source(cover, module, pdb);
    if (module->is_platform && !is_named && !is_own)
        return false;
    if (is_own && path_file_name(module->path) != module->path)
        add_once(&cover->own_folders, path_folder(module->path));
    if (!is_included)
        return false;
    if (is_excluded)
        return pass_over(cover, module, "--exclude leaves it out");
    if (!pdb)
        return pass_over(cover, module, explain_missing_pdb(module));
    if (!is_named && !is_own)
        return pass_over(cover, module, "its source is not on this machine; see --source-path");
    if (!is_named && !cover->includes_tests && is_test_assembly(module->metadata))
        return pass_over(cover, module, "it is a test assembly; see --include-tests");
    return true;
}

static bool is_generated_file(const char *path, const char *text)
{
    static const char *const patterns[] = {"*.g.cs",        "*.g.i.cs",      "*.generated.cs",
                                           "*.designer.cs", "*/obj/Debug/*", "*/obj/Release/*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (pattern_matches(patterns[i], path))
            return true;
    // Tools say so in the comment that their files start with.
    const char *end = text;
    while (text_starts_with(end += strspn(end, " \t\n"), "//"))
        end += strcspn(end, "\n");
    AUTO_FREE char *comment = xasprintf("%.*s", (int)(end - text), text);
    return strstr(comment, "<auto-generated") || strstr(comment, "<autogenerated");
}

static void use_slashes(char *path)
{
    for (; (path = strchr(path, '\\')); path++)
        *path = '/';
}

// A pattern that is not absolute may start at any folder, and "**/" may stand for no folder.
static bool fits_file(const char *pattern, const char *path)
{
    AUTO_FREE char *typed = xstrdup(pattern + (text_starts_with(pattern, "./") ? 2 : 0));
    use_slashes(typed);
    AUTO_BUFFER struct buffer plain = {0};
    // A path gets a slash before its drive, so a pattern does too.
    buffer_string(&plain, !path_is_local(typed) ? "*/" : *typed == '/' ? "" : "/");
    for (const char *at = typed; *at; at++) {
        buffer_append(&plain, at, 1);
        at += text_starts_with(at, "**/") ? 2 : 0;
    }
    return pattern_matches(buffer_text(&plain), path);
}

static bool is_excluded_file(struct cover *cover, const char *slashed)
{
    bool excluded = false;
    struct pattern_list *list = &cover->excluded_files;
    for (size_t i = 0; i < arrlenu(list->patterns); i++)
        if (fits_file(list->patterns[i], slashed))
            excluded = list->matched[i] = true;
    return excluded;
}

static struct covered_document read_document(struct cover *cover, const struct guest_module *module,
                                             uint32_t row)
{
    struct covered_document document = {0};
    AUTO_BUFFER struct buffer name = {0};
    AUTO_BUFFER struct buffer hash = {0};
    portable_pdb_document_name(&module->symbols.pdb, row, &name);
    portable_pdb_document_hash(&module->symbols.pdb, row, &hash);
    struct source source;
    if (!guest_module_source(module, cover->session->sources, row, &source))
        source = (struct source){0};
    const char *path = source.local_path ? source.local_path : buffer_text(&name);
    AUTO_FREE char *slashed = xasprintf("%s%s", path[0] == '/' ? "" : "/", path);
    use_slashes(slashed);
    document.is_generated =
        !cover->includes_generated && is_generated_file(slashed, buffer_text(&source.text));
    if (!is_excluded_file(cover, slashed) && !document.is_generated) {
        document =
            (struct covered_document){xstrdup(path), xstrdup(buffer_text(&hash)), source.text};
        document.has_changed = !source.local_path && path_is_local(path) && file_exists(path);
        source.text = (struct buffer){0};
    }
    source_deinit(&source);
    return document;
}

static void plan_module(struct instrumenter *self, struct plan_builder *plan)
{
    struct cover *cover = (struct cover *)self;
    struct covered_module module = {plan->module};
    const struct portable_pdb *pdb = guest_module_pdb(plan->module, &cover->session->search);
    if (pdb && plan->module->is_wanted) {
        arrput(module.documents, (struct covered_document){0});
        for (uint32_t row = 1; row <= portable_pdb_document_count(pdb); row++)
            arrput(module.documents, read_document(cover, plan->module, row));
        cover_plan_methods(cover, &module, plan);
    }
    if (!module.methods && plan->module->is_wanted)
        pass_over(cover, plan->module, "patterns and attributes leave none of its methods");
    module.counter_count = plan->counter_count;
    module.hits = xcalloc(plan->counter_count, sizeof *module.hits);
    arrput(cover->modules, module);
}

static void add_counts(struct covered_module *module, const void *counts)
{
    for (uint32_t i = 0; i < module->counter_count; i++)
        module->hits[i] += ((const uint64_t *)counts)[i];
}

static void collect(struct instrumenter *self, const struct guest_process *process)
{
    struct cover *cover = (struct cover *)self;
    AUTO_ARRAY struct arena_extent *extents = arena_extents(&process->arena, sizeof(uint64_t));
    array_each (extent, extents)
        if (extent->owner < arrlenu(cover->modules) &&
            extent->count == cover->modules[extent->owner].counter_count)
            add_counts(&cover->modules[extent->owner], process->arena.data + extent->items);
    cover->counts_are_low |= ((const struct arena_header *)process->arena.data)->overflowed != 0;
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

// The user's assemblies that were never loaded count too, or else a library with no tests at all
// would not lower the total.
static void finish(struct instrumenter *self)
{
    struct cover *cover = (struct cover *)self;
    for (size_t i = 0; i < arrlenu(cover->own_folders); i++) {
        struct folder_visit visit = {cover->session, cover->own_folders[i]};
        folder_each_name(visit.folder, offer_neighbour, &visit);
    }
    array_each (module, cover->modules) {
        const struct shared_memory *plan = &module->guest->plan;
        if (!plan->data)
            continue;
        // The counters come last. The header says so too, but a program could have changed that.
        const uint8_t *end = plan->data + plan->size;
        if (cover->instrumenter.mode == MODE_COUNTS)
            add_counts(module, end - module->counter_count * sizeof(uint64_t));
        else
            for (uint32_t i = 0; i < module->counter_count; i++)
                module->hits[i] = (end - module->counter_count)[i] != 0;
        array_each (sum, module->sums)
            module->hits[sum->to] += module->hits[sum->from];
    }
}

void cover_init(struct cover *cover, struct instrument_session *session, bool counts,
                bool includes_generated)
{
    *cover = (struct cover){{counts ? MODE_COUNTS : MODE_HITS, wants, plan_module, collect, finish},
                            session,
                            .includes_generated = includes_generated};
    pattern_list_add(&cover->excluded_attributes, "ExcludeFromCodeCoverage", true);
    pattern_list_add(&cover->excluded_attributes, "ExcludeFromCoverage", true);
    if (!includes_generated)
        pattern_list_add(&cover->excluded_attributes, "GeneratedCode", true);
}

static void free_texts(char **texts)
{
    array_each (text, texts)
        free(*text);
    arrfree(texts);
}

void cover_deinit(struct cover *cover)
{
    array_each (module, cover->modules) {
        array_each (document, module->documents) {
            free(document->path);
            free(document->checksum);
            buffer_deinit(&document->text);
        }
        arrfree(module->documents);
        arrfree(module->methods);
        arrfree(module->points);
        arrfree(module->edges);
        arrfree(module->sums);
        free(module->hits);
    }
    arrfree(cover->modules);
    arrfree(cover->excluded_files.patterns);
    arrfree(cover->excluded_files.matched);
    arrfree(cover->excluded_attributes.patterns);
    arrfree(cover->excluded_attributes.matched);
    free_texts(cover->own_folders);
    free_texts(cover->passed_over);
}
