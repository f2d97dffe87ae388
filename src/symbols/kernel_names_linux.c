// The kernel takes longer to print its symbols than a small program takes to run, so the sorted
// table is cached until the next boot or change of modules. The cache is the key, a count, that
// many entries, and the names.
#include "symbols/kernel_names.h"

#include "base/bisect.h"
#include "base/cursor.h"
#include "base/text.h"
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
    buffer_deinit(&names->fresh_entries);
    buffer_deinit(&names->fresh_text);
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

// A line is "ADDRESS TYPE NAME", and may end with a tab and a module. False when the kernel hides
// its addresses, which it does by printing zeros.
static bool add_function(struct kernel_names *names, char *line)
{
    uint64_t address = strtoull(line, &line, 16);
    if (line[0] != ' ' || !line[1] || !strchr("tTW", line[1]) || line[2] != ' ')
        return true;
    if (!address)
        return names->fresh_entries.size > 0;
    const char *name = line + 3;
    size_t length = strcspn(name, "\t\n");
    // BPF programs come and go, with no change to the key: a name kept for one could be wrong.
    if (text_starts_with(name + length, "\t[bpf]"))
        length = 0;
    struct entry entry = {address, names->fresh_text.size};
    buffer_append(&names->fresh_entries, &entry, sizeof entry);
    buffer_append(&names->fresh_text, name, length);
    buffer_u8(&names->fresh_text, 0);
    return true;
}

static void read_listing(struct kernel_names *names)
{
    FILE *listing = fopen("/proc/kallsyms", "re");
    if (!listing)
        return;
    char block[16384]; // the file's own block size is a quarter of what one read can give
    setvbuf(listing, block, _IOFBF, sizeof block);
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, listing) > 0 && add_function(names, line);)
        continue;
    fclose(listing);

    // Only modules are listed out of order.
    struct entry *entries = (struct entry *)names->fresh_entries.data;
    size_t count = names->fresh_entries.size / sizeof *entries, ordered = 1;
    while (ordered < count && entries[ordered - 1].address <= entries[ordered].address)
        ordered++;
    if (ordered < count)
        qsort(entries, count, sizeof *entries, compare_entries);
    names->entries = buffer_span(&names->fresh_entries);
    names->text = buffer_span(&names->fresh_text);
}

static bool read_cache(struct kernel_names *names, const char *path, struct span key)
{
    if (!mapped_file_init(&names->cache, path, NULL))
        return false;
    struct cursor in = cursor_of(names->cache.bytes);
    if (!cursor_accept(&in, key))
        return false;
    names->entries = cursor_bytes(&in, cursor_u64(&in) * sizeof(struct entry));
    names->text = cursor_rest(&in);
    return !in.failed;
}

static void write_cache(const struct kernel_names *names, const char *path, struct span key)
{
    struct output_file file CLEANUP(output_file_deinit);
    mode_t usual = umask(077); // the kernel's addresses are a secret from other users
    bool is_open = output_file_init(&file, path, NULL);
    umask(usual);
    if (!is_open)
        return;
    uint64_t count = names->entries.size / sizeof(struct entry);
    const struct span parts[] = {key, span_of(&count, sizeof count), names->entries, names->text};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        fwrite(parts[i].data, 1, parts[i].size, file.stream);
    output_file_commit(&file, NULL);
}

static void load(struct kernel_names *names)
{
    struct buffer key AUTO_BUFFER = {0};
    make_key(&key);
    AUTO_FREE char *folder = folder_for_cache("clrlens");
    AUTO_FREE char *path = folder ? xasprintf("%s/kernel-names", folder) : NULL;
    if (path && read_cache(names, path, buffer_span(&key)))
        return;
    read_listing(names);
    if (names->entries.size && path && folder_create(folder, NULL))
        write_cache(names, path, buffer_span(&key));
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
    const char *name = cursor_string(&text);
    return *name ? name : NULL;
}
