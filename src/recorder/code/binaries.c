#include "recorder/code/binaries.h"

#include "base/text.h"
#include "formats/readytorun.h"
#include "os/process_files.h"

enum {
    WEIGHT_OF_ASSEMBLY = 64 << 10, // besides any copy of its bytes; mappings are limited too
    WEIGHT_ALWAYS_KEPT = 32 << 20
};

struct binary_by_key {
    char *key;
    struct binary *value;
};

struct binary_by_image {
    const struct managed_image *key;
    struct binary *value;
};

void binaries_init(struct binaries *binaries, struct profile *profile)
{
    *binaries = (struct binaries){profile};
    search_path_init(&binaries->search, NULL, 0);
    sh_new_strdup(binaries->by_key);
    sh_new_strdup(binaries->by_assembly);
}

// Leaves its path and its rows.
static void close_assembly(struct binary *binary)
{
    if (binary->lines)
        managed_lines_free(binary->lines);
    if (binary->managed)
        managed_image_close(binary->managed);
    mapped_file_deinit(&binary->file);
    buffer_deinit(&binary->storage);
    *binary = (struct binary){binary->owner, binary->path, .rows = binary->rows};
}

static void binary_free(struct binary *binary)
{
    native_image_close(binary->native);
    native_image_close(binary->debug_names);
    native_pdb_close(binary->pdb_names);
    if (binary->debug_file_sought)
        symbol_file_deinit(&binary->debug_file);
    bundle_deinit(&binary->bundle);
    close_assembly(binary);
    arrfree(binary->rows);
    free(binary->path);
    free(binary);
}

void binaries_deinit(struct binaries *binaries)
{
    array_each (binary, binaries->all)
        binary_free(*binary);
    arrfree(binaries->all);
    shfree(binaries->by_key);
    shfree(binaries->by_assembly);
    hmfree(binaries->by_image);
    search_path_deinit(&binaries->search);
    array_each (row, binaries->rows)
        free(*row);
    arrfree(binaries->rows);
}

static struct binary *binary_new(struct binaries *binaries, const char *path)
{
    struct binary *binary = xcalloc(1, sizeof *binary);
    binary->owner = binaries;
    binary->path = xstrdup(path);
    return binary;
}

static char *key_in_folder(const char *beside, const char *name)
{
    return xasprintf("%.*s%s", (int)(path_file_name(beside) - beside), beside, name);
}

// Of several assemblies with one name, the one beside the image that asks was built with it.
static struct managed_image *find_assembly(void *asker, const char *name)
{
    const struct binary *binary = asker;
    AUTO_FREE char *key = key_in_folder(binary->path, name);
    struct binary *found = shget(binary->owner->by_assembly, key);
    if (!found)
        found = shget(binary->owner->by_assembly, name);
    if (!found)
        return NULL;
    found->is_pinned = true;
    return found->managed;
}

static bool open_managed(struct binary *binary)
{
    struct image_resolver resolver = {find_assembly, binary};
    binary->managed = managed_image_open(binary->bytes, PE_FLAT, resolver, NULL);
    return binary->managed;
}

static bool open_composite(struct binary *binary)
{
    return open_managed(binary) && managed_image_native_header(binary->managed)->is_composite;
}

// Files the binary under its key; or frees it, if it is of no use or there is one already.
static struct binary *keep(struct binary *binary, const char *key, bool is_useful)
{
    struct binaries *binaries = binary->owner;
    struct binary *known = shget(binaries->by_key, key);
    if (known || !is_useful) {
        binary_free(binary);
        shput(binaries->by_key, key, known);
        return known;
    }
    shput(binaries->by_key, key, binary);
    arrput(binaries->all, binary);
    if (binary->managed)
        hmput(binaries->by_image, binary->managed, binary);
    return binary;
}

struct binary *binaries_open_mapped(struct binaries *binaries, uint32_t pid, const char *path)
{
    bool is_kernels = strcmp(path, "[vdso]") == 0;
    struct buffer key AUTO_BUFFER = {0};
    os_file file = is_kernels ? OS_NO_FILE : process_file_open(pid, path, &key);
    buffer_string(&key, path);
    if (shgeti(binaries->by_key, buffer_text(&key)) >= 0) {
        os_file_close(file);
        return shget(binaries->by_key, buffer_text(&key));
    }
    struct binary *binary = binary_new(binaries, path);
    mapped_file_init_open(&binary->file, file, NULL);
    os_file_close(file);
    binary->bytes = is_kernels ? native_image_of_kernel() : binary->file.bytes;
    binary->native = native_image_open(binary->bytes);
    return keep(binary, buffer_text(&key), binary->native || open_composite(binary));
}

static const struct bundle *bundle_of(struct binary *program)
{
    if (!program->bundle_sought)
        bundle_init(&program->bundle, program->bytes, NULL);
    program->bundle_sought = true;
    return &program->bundle;
}

static struct binary *open_entry(struct binary *program, const struct bundle_entry *entry)
{
    AUTO_FREE char *key = xasprintf("%p %s", (void *)program, entry->path);
    if (shgeti(program->owner->by_key, key) >= 0)
        return shget(program->owner->by_key, key);
    program->is_pinned = true;
    AUTO_FREE char *path = key_in_folder(program->path, entry->path);
    struct binary *binary = binary_new(program->owner, path);
    return keep(binary, key,
                bundle_read(entry, &binary->storage, &binary->bytes, NULL) &&
                    open_composite(binary));
}

struct binary *binaries_open_bundled(struct binary *program, uint64_t *offset)
{
    const struct bundle_entry *entry = bundle_find_offset(bundle_of(program), *offset);
    if (!entry || entry->is_compressed)
        return NULL;
    *offset -= entry->offset;
    return open_entry(program, entry);
}

struct binary *binaries_open_inflated(struct binary *program, uint64_t size_of_image,
                                      uint64_t timestamp)
{
    const struct bundle *bundle = bundle_of(program);
    array_each (entry, bundle->entries) {
        struct binary *binary = entry->is_compressed && text_ends_with(entry->path, ".r2r.dll")
                                    ? open_entry(program, entry)
                                    : NULL;
        const struct pe_image *pe = binary ? managed_image_pe(binary->managed) : NULL;
        if (pe && pe->size_of_image == size_of_image && pe->timestamp == timestamp)
            return binary;
    }
    return NULL;
}

static void read_from_bundle(struct binary *binary, const char *name)
{
    struct bundle bundle CLEANUP(bundle_deinit) = {0};
    AUTO_FREE char *file_name = xasprintf("%s.dll", name);
    const struct bundle_entry *entry =
        bundle_init(&bundle, binary->file.bytes, NULL) ? bundle_find(&bundle, file_name) : NULL;
    if (!entry || !bundle_read(entry, &binary->storage, &binary->bytes, NULL))
        binary->bytes = (struct span){0};
}

static void read_module(struct binary *binary, enum module_origin origin, const char *name,
                        os_file attachment)
{
    if (attachment != OS_NO_FILE)
        mapped_file_init_open(&binary->file, attachment, NULL);
    else if (origin == ORIGIN_FILE)
        mapped_file_init(&binary->file, binary->path, NULL);
    binary->bytes = binary->file.bytes;
    if (origin == ORIGIN_BUNDLE)
        read_from_bundle(binary, name);
    if (origin != ORIGIN_BYTES)
        return;
    // A script host makes these by the thousand, and the number of mappings is limited.
    buffer_append(&binary->storage, binary->bytes.data, binary->bytes.size);
    binary->bytes = buffer_span(&binary->storage);
    mapped_file_deinit(&binary->file);
}

static void file_by_assembly(struct binary *binary)
{
    const char *name = managed_image_name(binary->managed);
    AUTO_FREE char *name_here = key_in_folder(binary->path, name);
    shput(binary->owner->by_assembly, name_here, binary);
    shput(binary->owner->by_assembly, name, binary);
}

static uint64_t weight_of(const struct binary *assembly)
{
    return WEIGHT_OF_ASSEMBLY + assembly->storage.size;
}

static bool reopen(struct binary *binary, const struct wire_module *module, const char *name,
                   os_file attachment)
{
    read_module(binary, module->origin, name, attachment);
    if (open_managed(binary))
        hmput(binary->owner->by_image, binary->managed, binary);
    else
        close_assembly(binary);
    return binary->managed;
}

struct binary *binaries_open_module(struct binaries *binaries, const struct wire_module *module,
                                    const char *path, const char *name, os_file attachment)
{
    struct binary *binary = binary_new(binaries, path);
    read_module(binary, module->origin, name, attachment);
    const struct pe_image *pe = open_managed(binary) ? managed_image_pe(binary->managed) : NULL;
    if (!pe || pe->timestamp != module->timestamp || pe->size_of_image != module->size_of_image) {
        binary_free(binary);
        return NULL;
    }
    AUTO_FREE char *key = xasprintf("%s %zu %s", managed_image_identity(binary->managed)->id,
                                    binary->bytes.size, path);
    binary = keep(binary, key, true);
    if (!binary->managed && !reopen(binary, module, name, attachment))
        return NULL;
    if (!binary->lines) {
        binary->lines = managed_lines_new(
            &binaries->search, managed_image_identity(binary->managed), path, binary->bytes);
        binaries->weight_opened += weight_of(binary);
    }
    file_by_assembly(binary);
    return binary;
}

static void sweep_keys(struct binary_by_key **table)
{
    for (size_t i = shlenu(*table); i--;)
        if (!(*table)[i].value || !(*table)[i].value->is_marked)
            (void)shdel(*table, (*table)[i].key);
}

static void sweep_rows(struct binaries *binaries)
{
    size_t kept = 0;
    array_each (item, binaries->rows) {
        struct module_row *row = *item;
        bool stays = row->binary ? row->binary->is_marked : row->is_marked;
        row->is_marked = false;
        if (stays)
            binaries->rows[kept++] = row;
        else
            free(row);
    }
    arrsetlen(binaries->rows, kept);
}

static void begin_sweep(struct binaries *binaries)
{
    array_each (binary, binaries->all) {
        (*binary)->is_marked |= (*binary)->is_pinned;
        array_each (row, (*binary)->rows)
            (*binary)->is_marked |= (*row)->is_marked;
    }
    sweep_keys(&binaries->by_assembly);
    binaries->weight_kept = binaries->weight_opened = 0;
}

static void spare(struct binary *binary)
{
    binary->is_marked = false;
    if (!binary->lines)
        return;
    binary->owner->weight_kept += weight_of(binary);
    // One that has gone may have hidden it.
    if (!shget(binary->owner->by_assembly, managed_image_name(binary->managed)))
        file_by_assembly(binary);
}

void binaries_sweep(struct binaries *binaries)
{
    begin_sweep(binaries);
    sweep_rows(binaries);
    sweep_keys(&binaries->by_key);
    size_t kept = 0;
    array_each (binary, binaries->all) {
        if ((*binary)->is_marked) {
            spare(binaries->all[kept++] = *binary);
        } else {
            (void)hmdel(binaries->by_image, (*binary)->managed);
            binary_free(*binary);
        }
    }
    arrsetlen(binaries->all, kept);
}

bool binaries_are_heavy(const struct binaries *binaries)
{
    // The second term pays for a sweep's visit to each closed one.
    return binaries->weight_opened > max_u64(binaries->weight_kept, WEIGHT_ALWAYS_KEPT) +
                                         arrlenu(binaries->all) * sizeof(struct binary);
}

void binaries_close_unmarked(struct binaries *binaries)
{
    begin_sweep(binaries);
    array_each (row, binaries->rows)
        (*row)->is_marked = false;
    array_each (binary, binaries->all) {
        if ((*binary)->is_marked || !(*binary)->lines) {
            spare(*binary);
        } else {
            (void)hmdel(binaries->by_image, (*binary)->managed);
            close_assembly(*binary);
        }
    }
}

struct binary *binaries_find_image(struct binaries *binaries, const struct managed_image *image)
{
    return hmget(binaries->by_image, image);
}
