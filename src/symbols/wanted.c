// Keys follow the "SSQP Key Conventions" of dotnet/diagnostics.
#include "symbols/wanted.h"

#include "base/ascii.h"
#include "base/pattern.h"
#include "base/text.h"
#include "formats/windows_pdb_id.h"
#include "symbols/digest.h"
#include "symbols/dwarf.h"

enum {
    GUID_DIGITS = 32,
    PDB_ID_DIGITS = 2 * PORTABLE_PDB_ID_SIZE,
    BUILD_ID_DIGITS = 40,
    MAX_NAME_SIZE = 255
};

static bool is_hex(const char *text)
{
    return text[strspn(text, "0123456789abcdef")] == '\0';
}

bool wanted_name_is_plain(const char *name)
{
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == ':')
            return false;
    }
    return name[strspn(name, ". ")] != '\0' && strlen(name) <= MAX_NAME_SIZE;
}

// From the hex of the raw bytes to the GUID as tools print it, a dash, and the stamp.
static char *readable_pdb_id(const char *raw)
{
    static const uint8_t order[PORTABLE_PDB_ID_SIZE] = {3,  2,  1,  0,  5,  4,  7,  6,  8,  9,
                                                        10, 11, 12, 13, 14, 15, 19, 18, 17, 16};
    struct buffer id = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (id.size == GUID_DIGITS)
            buffer_string(&id, "-");
        buffer_append(&id, raw + (size_t)2 * order[i], 2);
    }
    return id.data;
}

static bool want_pdb(struct wanted_file *wanted, const struct module_identity *identity,
                     struct error *error)
{
    const char *name = path_file_name(identity->pdb_path);
    if (strlen(identity->pdb_id) != PDB_ID_DIGITS || !is_hex(identity->pdb_id))
        return error_set(error, "it was built without a PDB");
    if (!wanted_name_is_plain(name))
        return error_set(error, "it gives its PDB a name that no file can have: \"%s\"", name);
    wanted->name = xstrdup(name);
    wanted->id = readable_pdb_id(identity->pdb_id);
    AUTO_FREE char *lower = xstrdup(name);
    for (char *at = lower; *at; at++)
        *at = (char)fold_case(*at);
    const char *age = wanted->id + GUID_DIGITS + 1;
    wanted->key = xasprintf("%s/%.*s%s/%s", lower, GUID_DIGITS, wanted->id,
                            has_native_pdb(identity) ? age + strspn(age, "0") : "FFFFFFFF", lower);
    wanted->description = xasprintf("%s with ID %s", name, wanted->id);
    return true;
}

static bool want_debug_file(struct wanted_file *wanted, const struct module_identity *identity,
                            const char *module_path, struct error *error)
{
    const char *module = path_file_name(module_path);
    if (pattern_matches("*.dll", module) || pattern_matches("*.exe", module))
        return error_set(error, "it was built without a PDB");
    if (!wanted_name_is_plain(module) || !is_hex(identity->id) || strlen(identity->id) == 1)
        return error_set(error, "it has no usable name or build ID");
    wanted->name = xasprintf("%s.debug", module);
    wanted->id = xstrdup(identity->id);
    if (!*identity->id) {
        wanted->description = xasprintf("the debug file of %s, which has no build ID", module);
        return true;
    }
    int padding = BUILD_ID_DIGITS - (int)min_u64(strlen(identity->id), BUILD_ID_DIGITS);
    wanted->key = xasprintf("_.debug/elf-buildid-sym-%s%.*s/_.debug", identity->id, padding,
                            "0000000000000000000000000000000000000000");
    wanted->description = xasprintf("the debug file of %s with build ID %s", module, identity->id);
    return true;
}

bool wanted_file_init(struct wanted_file *wanted, const struct module_identity *identity,
                      const char *module_path, struct error *error)
{
    *wanted = (struct wanted_file){0};
    switch (identity->kind) {
    case MODULE_MANAGED:
        return want_pdb(wanted, identity, error);
    case MODULE_NATIVE:
        return has_native_pdb(identity) ? want_pdb(wanted, identity, error)
                                        : want_debug_file(wanted, identity, module_path, error);
    default:
        return error_set(error, "it is not a file");
    }
}

void wanted_file_deinit(struct wanted_file *wanted)
{
    free(wanted->name);
    free(wanted->id);
    free(wanted->key);
    free(wanted->description);
    *wanted = (struct wanted_file){0};
}

// Hashes a part of the PDB that holds the ID, with `id` in its place.
static bool hash_differs(const char *checksum, const struct portable_pdb *pdb, struct span part,
                         struct span id)
{
    size_t before = (size_t)(pdb->id.data - part.data);
    struct span parts[] = {span_of(part.data, before), id,
                           span_of(pdb->id.data + id.size, part.size - before - id.size)};
    return digest_check(checksum, parts, COUNT_OF(parts)) == DIGEST_DIFFERENT;
}

// The checksum covers the whole PDB with its ID zeroed; but ilasm's covers only the #Pdb stream.
static bool checksum_differs(const char *checksum, const struct portable_pdb *pdb)
{
    static const uint8_t zeros[PORTABLE_PDB_ID_SIZE];
    struct span no_id = span_of(zeros, sizeof zeros), stream = portable_pdb_id_stream(pdb);
    return hash_differs(checksum, pdb, pdb->bytes, no_id) &&
           hash_differs(checksum, pdb, stream, no_id) &&
           hash_differs(checksum, pdb, stream, pdb->id);
}

enum attempt_outcome wanted_check_pdb(const struct module_identity *identity,
                                      const struct portable_pdb *pdb, struct error *error)
{
    AUTO_BUFFER struct buffer raw = {0};
    buffer_hex(&raw, pdb->id);
    // A PDB converted from the Windows format keeps the GUID, but has a stamp in place of the age.
    size_t digits = identity->pdb_is_portable ? PDB_ID_DIGITS : GUID_DIGITS;
    if (strncmp(buffer_text(&raw), identity->pdb_id, digits) != 0) {
        AUTO_FREE char *found = readable_pdb_id(buffer_text(&raw));
        AUTO_FREE char *expected = readable_pdb_id(identity->pdb_id);
        error_format(error, "it is from another build: its ID is %s, and the module wants %s",
                     found, expected);
        return ATTEMPT_MISMATCHED;
    }
    if (identity->pdb_is_portable && checksum_differs(identity->pdb_checksum, pdb)) {
        error_format(error, "it is damaged: it has the right ID, but not the checksum that the "
                            "module gives for it");
        return ATTEMPT_UNUSABLE;
    }
    return ATTEMPT_MATCHED;
}

static enum attempt_outcome check_debug_file(const struct module_identity *identity,
                                             struct span bytes, struct error *error)
{
    CLEANUP(debug_facts_deinit) struct debug_facts facts;
    if (!debug_facts_read(bytes, &facts, error))
        return ATTEMPT_UNUSABLE;
    const char *found = buffer_text(&facts.build_id);
    if (strcmp(found, identity->id) != 0) {
        error_format(error, "it is from another build: its build ID is %s, and the module wants %s",
                     *found ? found : "missing", *identity->id ? identity->id : "none");
        return ATTEMPT_MISMATCHED;
    }
    if (!facts.has_lines && !facts.has_names) {
        error_format(error, "it is stripped");
        return ATTEMPT_ABSENT;
    }
    return ATTEMPT_MATCHED;
}

static enum attempt_outcome check_native_pdb(const struct module_identity *identity,
                                             struct span bytes, struct error *error)
{
    uint8_t id[PORTABLE_PDB_ID_SIZE] = {0};
    if (!windows_pdb_read_guid(bytes, id, error))
        return ATTEMPT_UNUSABLE;
    AUTO_BUFFER struct buffer raw = {0};
    buffer_hex(&raw, span_of(id, sizeof id));
    if (strncmp(buffer_text(&raw), identity->pdb_id, GUID_DIGITS) == 0)
        return ATTEMPT_MATCHED;
    AUTO_FREE char *found = readable_pdb_id(buffer_text(&raw));
    AUTO_FREE char *expected = readable_pdb_id(identity->pdb_id);
    error_format(error, "it is from another build: its GUID is %.*s, and the module wants %.*s",
                 GUID_DIGITS, found, GUID_DIGITS, expected);
    return ATTEMPT_MISMATCHED;
}

enum attempt_outcome wanted_check(const struct module_identity *identity, struct span bytes,
                                  struct portable_pdb *pdb, struct error *error)
{
    if (has_native_pdb(identity))
        return check_native_pdb(identity, bytes, error);
    if (identity->kind == MODULE_NATIVE)
        return check_debug_file(identity, bytes, error);
    if (!portable_pdb_init(pdb, bytes, error))
        return ATTEMPT_UNUSABLE;
    return wanted_check_pdb(identity, pdb, error);
}
