#include "symbols/search.h"

#include "base/table.h"
#include "base/text.h"
#include "formats/bundle.h"
#include "formats/pe.h"
#include "os/folders.h"
#include "symbols/dwarf.h"
#include <zlib.h>

static const char system_debug_folder[] = "/usr/lib/debug";

// One search, while it runs.
struct hunt {
    struct symbol_file *file;
    const struct module_identity *identity;
    const char *module_path;
    struct debug_facts module; // of a native module, if its file is still the one that ran
};

// Judges `bytes`, and on a match leaves in the hunt's file what it opened.
typedef enum attempt_outcome (*judge_function)(struct hunt *hunt, struct span bytes,
                                               struct error *error);

static bool log_attempt(struct hunt *hunt, const char *place, enum attempt_outcome outcome,
                        const char *reason)
{
    bool matched = outcome == ATTEMPT_MATCHED;
    struct symbol_attempt attempt = {xstrdup(place), outcome, xstrdup(matched ? "" : reason)};
    arrput(hunt->file->attempts, attempt);
    if (matched)
        hunt->file->path = attempt.place;
    return matched;
}

static bool try_bytes(struct hunt *hunt, const char *place, struct span bytes, judge_function judge)
{
    struct error error = {""};
    if (log_attempt(hunt, place, judge(hunt, bytes, &error), error.message)) {
        hunt->file->bytes = bytes;
        return true;
    }
    portable_pdb_deinit(&hunt->file->pdb);
    return false;
}

static bool try_path(struct hunt *hunt, const char *path, judge_function judge)
{
    array_each (attempt, hunt->file->attempts) {
        if (strcmp(attempt->place, path) == 0)
            return false;
    }
    if (!file_exists(path))
        return log_attempt(hunt, path, ATTEMPT_ABSENT, "no such file");
    struct error error;
    if (!mapped_file_init(&hunt->file->mapping, path, &error))
        return log_attempt(hunt, path, ATTEMPT_UNUSABLE, error.message);
    if (try_bytes(hunt, path, hunt->file->mapping.bytes, judge))
        return true;
    mapped_file_deinit(&hunt->file->mapping);
    return false;
}

// Files that came from Windows, and stores that its tools wrote, keep to no one letter case.
static bool try_below(struct hunt *hunt, const char *folder, const char *relative,
                      judge_function judge)
{
    bool is_pdb = hunt->identity->kind == MODULE_MANAGED || has_native_pdb(hunt->identity);
    AUTO_FREE char *path = is_pdb ? folder_find_any_case(folder, relative) : NULL;
    if (!path)
        path = xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", relative);
    return try_path(hunt, path, judge);
}

static bool try_module(struct hunt *hunt, struct span bytes, judge_function judge)
{
    if (bytes.size)
        return try_bytes(hunt, hunt->module_path, bytes, judge);
    return try_path(hunt, hunt->module_path, judge);
}

static enum attempt_outcome judge_pdb(struct hunt *hunt, struct span bytes, struct error *error)
{
    return wanted_check(hunt->identity, bytes, &hunt->file->pdb, error);
}

static enum attempt_outcome judge_embedded(struct hunt *hunt, struct span bytes,
                                           struct error *error)
{
    struct pe_image image;
    if (!pe_init(&image, bytes, PE_FLAT, error))
        return ATTEMPT_UNUSABLE;
    struct pe_debug_info debug;
    pe_read_debug_info(&image, &debug);
    if (debug.embedded_pdb.size == 0) {
        error_format(error, "it has no embedded PDB");
        return ATTEMPT_ABSENT;
    }
    struct portable_pdb *pdb = &hunt->file->pdb;
    if (!portable_pdb_init_embedded(pdb, debug.embedded_pdb, debug.embedded_pdb_size, error))
        return ATTEMPT_UNUSABLE;
    return wanted_check_pdb(hunt->identity, pdb, error);
}

// An assembly in a single-file application has the path that it would have beside that file.
static bool try_bundled(struct hunt *hunt, const char *program)
{
    size_t folder_size = (size_t)(path_file_name(program) - program);
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    struct bundle bundle CLEANUP(bundle_deinit) = {0};
    if (strncmp(program, hunt->module_path, folder_size) != 0 || file_exists(hunt->module_path) ||
        !mapped_file_init(&file, program, NULL) || !bundle_init(&bundle, file.bytes, NULL))
        return false;
    const struct bundle_entry *entry = bundle_find(&bundle, hunt->module_path + folder_size);
    struct buffer storage AUTO_BUFFER = {0};
    struct span bytes;
    bool found = entry && bundle_read(entry, &storage, &bytes, NULL) &&
                 try_bytes(hunt, program, bytes, judge_embedded);
    hunt->file->bytes = (struct span){0}; // the PDB has been inflated out of them
    return found;
}

static bool find_pdb(struct hunt *hunt, const struct search_path *search, struct span module_bytes)
{
    const struct module_identity *identity = hunt->identity;
    const struct wanted_file *wanted = &hunt->file->wanted;
    if (identity->pdb_is_embedded && try_module(hunt, module_bytes, judge_embedded))
        return true;
    array_each (program, search->programs)
        if (identity->pdb_is_embedded && try_bundled(hunt, *program))
            return true;
    const char *module_name = path_file_name(hunt->module_path);
    if (*hunt->module_path) {
        AUTO_FREE char *folder = path_folder(hunt->module_path);
        // An assembly may have been renamed together with its PDB.
        const char *dot = strrchr(module_name, '.');
        AUTO_FREE char *renamed =
            dot ? xasprintf("%.*s.pdb", (int)(dot - module_name), module_name) : NULL;
        if (try_below(hunt, folder, wanted->name, judge_pdb) ||
            (renamed && strcmp(renamed, wanted->name) != 0 &&
             try_below(hunt, folder, renamed, judge_pdb)))
            return true;
    }
    if (path_is_local(identity->pdb_path) && try_path(hunt, identity->pdb_path, judge_pdb))
        return true;
    array_each (place, search->places) {
        if (place->cache)
            continue;
        bool is_cache = place->location == search->symbol_cache;
        if (try_below(hunt, place->location, wanted->key, judge_pdb) ||
            (!is_cache && try_below(hunt, place->location, wanted->name, judge_pdb)) ||
            (!is_cache && identity->pdb_is_embedded && *module_name &&
             try_below(hunt, place->location, module_name, judge_embedded)))
            return true;
    }
    return false;
}

static enum attempt_outcome judge_debug_file(struct hunt *hunt, struct span bytes,
                                             struct error *error)
{
    if (!*hunt->identity->id) {
        uint32_t crc = (uint32_t)crc32_z(0, bytes.data, bytes.size);
        if (!hunt->module.link_name.size || crc != hunt->module.link_crc) {
            error_format(error,
                         "it is from another build: its CRC is %08x, and the module wants %08x",
                         crc, hunt->module.link_crc);
            return ATTEMPT_MISMATCHED;
        }
    }
    return wanted_check(hunt->identity, bytes, NULL, error);
}

// The module serves as its own debug file when it has DWARF.
static enum attempt_outcome judge_native_module(struct hunt *hunt, struct span bytes,
                                                struct error *error)
{
    enum attempt_outcome outcome = wanted_check(hunt->identity, bytes, NULL, error);
    if (outcome == ATTEMPT_MISMATCHED || outcome == ATTEMPT_UNUSABLE)
        return outcome;
    debug_facts_read(bytes, &hunt->module, NULL);
    error_format(error, "it has no lines of its own");
    return hunt->module.has_lines ? ATTEMPT_MATCHED : ATTEMPT_ABSENT;
}

// The name from .gnu_debuglink, or else the two usual ones; the runtime's end in ".dbg".
static bool try_debug_names(struct hunt *hunt, const char *folder)
{
    if (hunt->module.link_name.size)
        return try_below(hunt, folder, hunt->module.link_name.data, judge_debug_file);
    AUTO_FREE char *other = xasprintf("%s.dbg", path_file_name(hunt->module_path));
    return *hunt->identity->id &&
           (try_below(hunt, folder, hunt->file->wanted.name, judge_debug_file) ||
            try_below(hunt, folder, other, judge_debug_file));
}

static bool try_build_id_tree(struct hunt *hunt, const char *folder)
{
    const char *id = hunt->identity->id;
    if (!*id)
        return false;
    AUTO_FREE char *relative = xasprintf(".build-id/%.2s/%s.debug", id, id + 2);
    return try_below(hunt, folder, relative, judge_debug_file);
}

static bool find_debug_file(struct hunt *hunt, const struct search_path *search,
                            struct span module_bytes)
{
    AUTO_FREE char *folder = path_folder(hunt->module_path);
    AUTO_FREE char *hidden = xasprintf("%s/.debug", folder);
    AUTO_FREE char *mirror = xasprintf("%s%s", system_debug_folder, folder);
    if (try_module(hunt, module_bytes, judge_native_module) || try_debug_names(hunt, folder) ||
        try_debug_names(hunt, hidden) || try_build_id_tree(hunt, system_debug_folder) ||
        (*folder == '/' && try_debug_names(hunt, mirror)))
        return true;
    const char *key = hunt->file->wanted.key;
    array_each (place, search->places) {
        if (place->cache)
            continue;
        if (key && try_below(hunt, place->location, key, judge_debug_file))
            return true;
        if (place->location == search->symbol_cache)
            continue;
        if (try_build_id_tree(hunt, place->location) || try_debug_names(hunt, place->location) ||
            (key &&
             try_below(hunt, place->location, path_file_name(hunt->module_path), judge_debug_file)))
            return true;
    }
    return false;
}

bool symbol_file_find(struct symbol_file *file, const struct search_path *search,
                      const struct module_identity *identity, const char *module_path,
                      struct span module_bytes)
{
    *file = (struct symbol_file){0};
    struct hunt hunt = {file, identity, module_path};
    struct error error;
    if (!wanted_file_init(&file->wanted, identity, module_path, &error))
        return log_attempt(&hunt, module_path, ATTEMPT_ABSENT, error.message);
    bool found = identity->kind == MODULE_MANAGED || has_native_pdb(identity)
                     ? find_pdb(&hunt, search, module_bytes)
                     : find_debug_file(&hunt, search, module_bytes);
    debug_facts_deinit(&hunt.module);
    return found;
}

void symbol_file_deinit(struct symbol_file *file)
{
    array_each (attempt, file->attempts) {
        free(attempt->place);
        free(attempt->reason);
    }
    arrfree(file->attempts);
    portable_pdb_deinit(&file->pdb);
    mapped_file_deinit(&file->mapping);
    wanted_file_deinit(&file->wanted);
    *file = (struct symbol_file){0};
}

const struct symbol_attempt *symbol_file_refusal(const struct symbol_file *file)
{
    array_each (attempt, file->attempts) {
        if (attempt->outcome == ATTEMPT_MISMATCHED || attempt->outcome == ATTEMPT_UNUSABLE)
            return attempt;
    }
    return NULL;
}

void symbol_file_explain(const struct symbol_file *file, struct buffer *words)
{
    if (!file->wanted.name) {
        buffer_string(words, file->attempts[0].reason);
        return;
    }
    buffer_printf(words, "%s was not found", file->wanted.description);
    const struct symbol_attempt *refusal = symbol_file_refusal(file);
    if (refusal)
        buffer_printf(words, "; %s was passed over, as %s", refusal->place, refusal->reason);
}
