// Reaches into a process's own view of the file system, through the folder of its diagnostics
// socket. Others may write there, so nothing in it is trusted by its name.
#include "os/target.h"

#include "base/table.h"
#include "base/text.h"
#include "os/same_file.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static void close_pointee(const int *descriptor)
{
    os_file_close(*descriptor);
}

static bool connect_to_server(const struct target *target, int handle, struct error *error)
{
    // By descriptor, since a socket's path is short and connect follows links.
    int file CLEANUP(close_pointee) = openat((int)target->folder, path_file_name(target->endpoint),
                                             O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0 && errno != EACCES)
        return error_set(error,
                         "its diagnostics socket %s has been deleted, and only a restart "
                         "makes a new one",
                         target->endpoint);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    if (file < 0 || connect(handle, (struct sockaddr *)&address, sizeof address) != 0)
        return error_set_errno(error, "cannot connect to %s", target->endpoint);
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(handle, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return (uint32_t)peer.pid == target->pid ||
           error_set(error, "another process has taken over %s", target->endpoint);
}

os_file target_connect(const struct target *target, struct error *error)
{
    int handle = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect_to_server(target, handle, error))
        return handle;
    os_file_close(handle);
    return OS_NO_FILE;
}

static bool shares_namespace(const struct target *target, const char *kind)
{
    AUTO_FREE char *ours = xasprintf("/proc/self/ns/%s", kind);
    AUTO_FREE char *theirs = xasprintf("/proc/%u/ns/%s", target->pid, kind);
    return same_file(ours, theirs);
}

bool target_listener_init(const struct target *target, struct channel_listener *listener,
                          struct error *error)
{
    if (shares_namespace(target, "net"))
        return channel_listener_init(listener, error);
    AUTO_FREE char *here = xasprintf("/proc/self/fd/%d", (int)target->folder);
    AUTO_FREE char *there = path_folder(target->endpoint);
    return channel_listener_init_in(listener, here, there, error);
}

bool target_sees_file(const struct target *target, const char *path)
{
    AUTO_FREE char *inside = xasprintf("/proc/%u/root%s", target->pid, path);
    return same_file(path, inside);
}

// The process will run this, so no third user may have written it or be able to.
static bool is_sound_copy(const struct target *target, const char *name, struct span contents)
{
    int file CLEANUP(close_pointee) =
        openat((int)target->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct mapped_file copy CLEANUP(mapped_file_deinit) = {0};
    AUTO_FREE char *process = xasprintf("/proc/%u", target->pid);
    struct stat status, owner;
    return fstat(file, &status) == 0 && stat(process, &owner) == 0 &&
           (status.st_uid == 0 || status.st_uid == owner.st_uid) &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && mapped_file_init_open(&copy, file, NULL) &&
           span_equal(copy.bytes, contents);
}

static bool write_copy(int folder, const char *name, struct span contents)
{
    AUTO_FREE char *draft = xasprintf("%s.%ld", name, (long)getpid());
    unlinkat(folder, draft, 0);
    int file CLEANUP(close_pointee) =
        openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size &&
        fchmod(file, S_IRUSR | S_IRGRP | S_IROTH) == 0 &&
        renameat(folder, draft, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

// The copy stays: the next attach must name the same file to find the agent that is loaded.
char *target_copy_file(const struct target *target, const char *path, struct error *error)
{
    struct mapped_file file CLEANUP(mapped_file_deinit) = {0};
    if (!mapped_file_init(&file, path, error))
        return NULL;
    AUTO_FREE char *process = xasprintf("/proc/%u", target->pid);
    struct stat owner = {0};
    stat(process, &owner);
    AUTO_FREE char *folder = path_folder(target->endpoint);
    AUTO_FREE char *name = xasprintf("clrlens-%u-%016zx-%s", (unsigned)owner.st_uid,
                                     stbds_hash_bytes((void *)file.bytes.data, file.bytes.size, 0),
                                     path_file_name(path));
    if (is_sound_copy(target, name, file.bytes) ||
        write_copy((int)target->folder, name, file.bytes))
        return xasprintf("%s/%s", folder, name);
    error_format_errno(error, "cannot copy the agent into its folder %s", folder);
    return NULL;
}
