// The kernel takes longer to print its symbols than a small program takes to run, so the sorted
// table is cached until the next boot or change of modules. The cache is the key, a count, that
// many entries, and the names.
#include "symbols/kernel_names.h"

#include "base/bisect.h"
#include "base/cursor.h"
#include "base/table.h"
#include "os/folders.h"
#include <sys/stat.h>

enum {
    LARGEST_FUNCTION = 256 * 1024 // further from any symbol is code that the table does not list
};

struct entry {
    uint64_t address;
    uint64_t name;
};

void kernel_names_deinit(struct kernel_names *names)
{
    mapped_file_deinit(&names->cache);
    buffer_deinit(&names->fresh);
}

static void make_key(struct buffer *key)
{
    file_read("/proc/sys/kernel/random/boot_id", key, NULL);
    struct buffer modules AUTO_BUFFER = {0};
    file_read("/proc/modules", &modules, NULL);
    // Only the load addresses: each line also has a count of users.
    for (const char *at = buffer_text(&modules); (at = strstr(at, " 0x")); at++)
        buffer_append(key, at, strcspn(at, "\n"));
    buffer_u8(key, 0);
}

static int compare_entries(const void *a, const void *b)
{
    return compare_u64(((const struct entry *)a)->address, ((const struct entry *)b)->address);
}

// Each line is "ADDRESS TYPE NAME", and may end with a tab and a module.
static bool build_table(struct buffer *table)
{
    struct buffer listing AUTO_BUFFER = {0}, text AUTO_BUFFER = {0};
    AUTO_ARRAY struct entry *entries = NULL;
    file_read("/proc/kallsyms", &listing, NULL);
    char *rest = listing.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (!address || (strncmp(line, " t ", 3) != 0 && strncmp(line, " T ", 3) != 0 &&
                         strncmp(line, " W ", 3) != 0))
            continue;
        arrput(entries, ((struct entry){address, text.size}));
        buffer_append(&text, line + 3, strcspn(line + 3, "\t"));
        buffer_u8(&text, 0);
    }
    array_sort(entries, compare_entries);
    buffer_u64(table, arrlenu(entries));
    buffer_append(table, entries, arrlenu(entries) * sizeof *entries);
    buffer_append(table, text.data, text.size);
    return entries;
}

static bool use_table(struct kernel_names *names, struct span table, struct span key)
{
    struct cursor in = cursor_of(table);
    if (!cursor_accept(&in, key))
        return false;
    names->entries = cursor_bytes(&in, cursor_u64(&in) * sizeof(struct entry));
    names->text = cursor_rest(&in);
    return !in.failed;
}

static void load(struct kernel_names *names)
{
    struct buffer key AUTO_BUFFER = {0};
    make_key(&key);
    AUTO_FREE char *folder = folder_for_cache("clrlens");
    AUTO_FREE char *path = folder ? xasprintf("%s/kernel-names", folder) : NULL;
    if (path && mapped_file_init(&names->cache, path, NULL) &&
        use_table(names, names->cache.bytes, buffer_span(&key)))
        return;
    buffer_append(&names->fresh, key.data, key.size);
    if (build_table(&names->fresh) && path && folder_create(folder, NULL)) {
        mode_t usual = umask(077); // the kernel's addresses are a secret from other users
        file_write(path, buffer_span(&names->fresh), NULL);
        umask(usual);
    }
    use_table(names, buffer_span(&names->fresh), buffer_span(&key));
}

static struct entry entry_at(const struct kernel_names *names, size_t index)
{
    struct entry entry;
    struct cursor in = cursor_at(names->entries, index * sizeof entry);
    cursor_copy(&in, sizeof entry, &entry);
    return entry;
}

const char *kernel_names_find(struct kernel_names *names, uint64_t address)
{
    if (!names->loaded)
        load(names);
    names->loaded = true;
    size_t count = bisect(i, names->entries.size / sizeof(struct entry),
                          entry_at(names, i).address <= address);
    if (count == 0 || address - entry_at(names, count - 1).address > LARGEST_FUNCTION)
        return NULL;
    struct cursor text = cursor_at(names->text, entry_at(names, count - 1).name);
    return cursor_string(&text);
}
