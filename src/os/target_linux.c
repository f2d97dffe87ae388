// Finds out about a process from /proc.
#include "os/target.h"

#include "base/table.h"
#include "base/text.h"
#include "os/folder_listing.h"
#include "os/process_threads.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    EARLY_THREADS = 256, // the runtime starts its own before a program has made this many
    RESOLVE_INSIDE_ROOT = 0x10
};

static bool read_fact(uint32_t pid, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/%s", pid, name);
    return file_read(path, text, NULL);
}

static unsigned long field_of(const struct buffer *status, const char *label)
{
    const char *field = strstr(buffer_text(status), label);
    return field ? strtoul(field + strlen(label), NULL, 10) : 0;
}

// Anyone may read the names of threads, and a single-file app maps no library that tells.
static bool has_runtime_threads(uint32_t pid)
{
    AUTO_ARRAY uint32_t *threads = process_thread_ids(pid);
    for (size_t i = 1; i < arrlenu(threads) && i < EARLY_THREADS; i++) {
        AUTO_FREE char *name = process_thread_name(pid, threads[i]);
        if (text_starts_with(name, ".NET "))
            return true;
    }
    return false;
}

static char *runtime_version(uint32_t pid)
{
    static const char folder[] = "/Microsoft.NETCore.App/";
    struct buffer maps AUTO_BUFFER = {0};
    read_fact(pid, "maps", &maps);
    const char *found = strstr(buffer_text(&maps), folder);
    if (!found)
        return NULL;
    found += strlen(folder);
    return xasprintf("%.*s", (int)strcspn(found, "/\n"), found);
}

static char **command_of(uint32_t pid)
{
    struct buffer line AUTO_BUFFER = {0};
    read_fact(pid, "cmdline", &line);
    char **words = NULL;
    for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
        arrput(words, xstrdup(line.data + at));
    return words;
}

struct socket_search {
    struct target *target;
    const char *table; // of /proc/net/unix, where each line ends in " INODE PATH"
};

static void examine_descriptor(void *context, const char *name)
{
    struct socket_search *search = context;
    if (search->target->endpoint)
        return;
    AUTO_FREE char *link = xasprintf("/proc/%u/fd/%s", search->target->pid, name);
    char text[64] = "";
    if (readlink(link, text, sizeof text - 1) < 0 || !text_starts_with(text, "socket:["))
        return;
    AUTO_FREE char *key = xasprintf(" %llu /", strtoull(strchr(text, '[') + 1, NULL, 10));
    const char *path = strstr(search->table, key);
    if (!path)
        return;
    path += strlen(key) - 1;
    AUTO_FREE char *found = xasprintf("%.*s", (int)strcspn(path, "\n"), path);
    if (text_starts_with(path_file_name(found), "dotnet-diagnostic-"))
        search->target->endpoint = xstrdup(found);
}

// A link in a container must not lead out of it, to where we would write with our own rights.
static os_file open_folder_inside(uint32_t pid, const char *folder)
{
    AUTO_FREE char *root_path = xasprintf("/proc/%u/root", pid);
    int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int opened = -1;
#ifdef SYS_openat2
    uint64_t how[] = {O_PATH | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_INSIDE_ROOT};
    opened = (int)syscall(SYS_openat2, root, folder, how, sizeof how);
#endif
    if (opened >= 0) {
        close(root);
        return opened;
    }
    // Before Linux 5.6: follow no link at all.
    AUTO_FREE char *steps = xstrdup(folder);
    char *rest;
    for (char *step = strtok_r(steps, "/", &rest); step; step = strtok_r(NULL, "/", &rest)) {
        opened = strcmp(step, "..") == 0
                     ? -1
                     : openat(root, step, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        os_file_close(root);
        root = opened;
    }
    return root;
}

// The socket's name holds a process ID that other containers use too, and its folder is chosen by
// the environment. So this asks which sockets the process itself holds.
static enum target_state find_endpoint(struct target *target)
{
    AUTO_FREE char *root = xasprintf("/proc/%u/root/", target->pid);
    struct stat status;
    if (stat(root, &status) != 0)
        return errno == ENOENT ? TARGET_MISSING : TARGET_FOREIGN;
    struct buffer table AUTO_BUFFER = {0};
    read_fact(target->pid, "net/unix", &table);
    AUTO_FREE char *descriptors = xasprintf("/proc/%u/fd", target->pid);
    folder_each_name(descriptors, examine_descriptor,
                     &(struct socket_search){target, buffer_text(&table)});
    if (!target->endpoint)
        return TARGET_NO_DIAGNOSTICS;
    AUTO_FREE char *folder = path_folder(target->endpoint);
    target->folder = open_folder_inside(target->pid, folder);
    return TARGET_READY;
}

void target_init(struct target *target, uint32_t pid)
{
    *target = (struct target){pid, TARGET_MISSING, .folder = OS_NO_FILE};
    struct buffer status AUTO_BUFFER = {0};
    // /proc answers to the ID of a thread too, and for a process that has ended.
    if (!read_fact(pid, "status", &status) || field_of(&status, "\nTgid:") != pid ||
        strstr(status.data, "\nState:\tZ"))
        return;
    target->command = command_of(pid);
    target->state = TARGET_NOT_DOTNET;
    if (field_of(&status, "\nThreads:") < 2 || !has_runtime_threads(pid))
        return;
    uid_t owner = (uid_t)field_of(&status, "\nUid:");
    const struct passwd *account = getpwuid(owner);
    target->user = account ? xstrdup(account->pw_name) : xasprintf("%u", (unsigned)owner);
    target->runtime = runtime_version(pid);
    target->state = find_endpoint(target);
}

const char target_advice_for_rights[] = "as root (with CAP_SYS_PTRACE in a container)";
const char target_advice_for_diagnostics[] = ", and with a TMPDIR that it can write to";

uint32_t *target_list_pids(void)
{
    return process_ids_in("/proc");
}
